#pragma once

#include <string>
#include <vector>

#include "frontends/cli/arguments/syntax.h"

/// What --help says, and the parts of it that the manual page says too.
namespace smith::cli {

struct HelpEntry {
  std::string label;  // As in "-o, --output FILE".
  std::string text;
  bool operator==(const HelpEntry&) const = default;
};

struct HelpSection {
  std::string heading;
  std::vector<HelpEntry> entries;
  bool operator==(const HelpSection&) const = default;
};

/// Prose, as one line; or lines that were indented, which are to be shown as they are.
struct HelpParagraph {
  std::string text;
  bool is_verbatim = false;
  bool follows_gap = false;
};

/// "a, b or c".
std::string one_of(const std::vector<std::string>& choices);

/// As in "smith apply RUN [OPTIONS]".
std::string usage_of(const CommandSyntax& command);

/// The command's arguments under their headings, the positional ones first.
std::vector<HelpSection> sections_of(const CommandSyntax& command);

std::vector<HelpParagraph> footer_of(const CommandSyntax& command);

/// The whole help, filled to the terminal's width.
std::string help_of(const CommandSyntax& command);

}  // namespace smith::cli
