#include "frontends/cli/arguments/manual.h"

#include <algorithm>

#include "base/text.h"
#include "embedded/packaging/manual_page.in.h"
#include "frontends/cli/arguments/help.h"

namespace smith::cli {
namespace {

// Lines that roff shows as they are, so that they can be pasted into a shell. What is in backquotes is bold.
std::string as_roff(std::string_view text) {
  std::string roff = "\\&";
  bool is_bold = false;
  for (const char letter : text) {
    switch (letter) {
      case '\\':
        roff += "\\e";
        break;
      case '-':
        roff += "\\-";
        break;
      case '"':
        roff += "\\(dq";
        break;
      case '\'':
        roff += "\\(aq";
        break;
      case '~':
        roff += "\\(ti";
        break;
      case '\n':
        roff += "\n\\&";
        break;
      case '`':
        roff += (is_bold = !is_bold) ? "\\fB" : "\\fR";
        break;
      default:
        roff += letter;
    }
  }
  return roff + "\n";
}

/// Sections that are on the page, with the command that each stands under. Several commands share most of them.
using ShownSections = std::vector<std::pair<HelpSection, std::string>>;

std::string section_roff(const HelpSection& section, const std::string& command, ShownSections& shown) {
  const auto earlier = std::ranges::find(shown, section, &ShownSections::value_type::first);
  if (earlier != shown.end() && section.entries.size() > 2) {
    return ".PP\n" + as_roff(fmt::format("{}: as for `{}`.", section.heading, earlier->second));
  }
  shown.emplace_back(section, command);
  std::string roff = ".PP\n" + as_roff(section.heading + ":") + ".RS 2\n";
  for (const auto& [label, text] : section.entries) roff += ".TP 3\n" + as_roff("`" + label + "`") + as_roff(text);
  return roff + ".RE\n";
}

std::string commands_roff(const CommandSyntax& parent, ShownSections& shown) {
  std::string roff;
  for (const CommandSyntax& command : parent.commands) {
    roff += ".SS " + as_roff(usage_of(command)) + as_roff(command.help + ".");
    for (const HelpSection& section : sections_of(command)) roff += section_roff(section, command.name, shown);
    for (const auto& [text, is_verbatim, follows_gap] : footer_of(command)) {
      roff += follows_gap ? ".PP\n" : "";
      roff += is_verbatim ? ".EX\n" + as_roff(text) + ".EE\n" : as_roff(text);
    }
    roff += commands_roff(command, shown);
  }
  return roff;
}

}  // namespace

std::string manual_page_of(const CommandSyntax& program) {
  ShownSections shown;
  return replace_all(replace_all(embedded::manual_page, "{version}", SMITH_VERSION), "{commands}\n",
                     commands_roff(program, shown));
}

}  // namespace smith::cli
