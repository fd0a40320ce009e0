#pragma once

#include <string>
#include <vector>

#include <CLI/CLI.hpp>

/// What --help says, in parts that the manual page and completion use too. CLI11's own help does not wrap its lines.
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

std::vector<const CLI::App*> commands_of(const CLI::App& command);
/// All but --help.
std::vector<const CLI::Option*> arguments_of(const CLI::App& command);
/// The values that an argument is limited to, if any.
std::vector<std::string> choices_of(const CLI::Option& argument);
/// What the command does, in one line.
std::string summary_of(const CLI::App& command);
/// Indented lines, with no line break at the end.
std::string examples_of(const CLI::App& command);
/// As in "smith cache list".
std::string full_name_of(const CLI::App& command);

/// Removes the names of subcommands from the front of `words`, and gives the last of them, or else `command`.
CLI::App& take_command(CLI::App& command, std::vector<std::string>& words);

/// "a, b or c".
std::string one_of(const std::vector<std::string>& choices);

/// As in "smith apply RUN [OPTIONS]".
std::string usage_of(const CLI::App& command);

/// The command's arguments under their headings, the positional ones first.
std::vector<HelpSection> sections_of(const CLI::App& command);

std::vector<HelpParagraph> footer_of(const CLI::App& command);

std::string help_of(const CLI::App& command, const std::string& usage, size_t width);

}  // namespace smith::cli
