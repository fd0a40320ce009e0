#include "frontends/cli/arguments/manual.h"

#include <algorithm>
#include <map>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "embedded/packaging/manual_page.in.h"
#include "frontends/cli/arguments/help.h"

namespace smith::cli {
namespace {

/// Escapes text so that it can be pasted from the page into a shell. What is in backquotes becomes bold.
std::string as_roff(std::string_view text) {
  static const std::map<char, std::string> escapes{{'\\', "\\e"},   {'-', "\\-"},   {'"', "\\(dq"},
                                                   {'\'', "\\(aq"}, {'~', "\\(ti"}, {'\n', "\n\\&"}};
  std::string roff = "\\&";
  bool is_bold = false;
  for (const char letter : text) {
    if (letter == '`') {
      is_bold = !is_bold;
      roff += is_bold ? "\\fB" : "\\fR";
    } else {
      roff += escapes.contains(letter) ? escapes.at(letter) : std::string{letter};
    }
  }
  return roff + "\n";
}

/// The sections written so far, each with its command. A later command with the same section refers back to it.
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

std::string commands_roff(const CLI::App& parent, ShownSections& shown) {
  std::string roff;
  for (const CLI::App* command : commands_of(parent)) {
    roff += ".SS " + as_roff(usage_of(*command)) + as_roff(summary_of(*command) + ".");
    roff += ".PP\n.EX\n" + as_roff(examples_of(*command)) + ".EE\n";
    for (const HelpSection& section : sections_of(*command))
      roff += section_roff(section, full_name_of(*command), shown);
    for (const auto& [text, is_verbatim, follows_gap] : footer_of(*command)) {
      roff += follows_gap ? ".PP\n" : "";
      roff += is_verbatim ? ".EX\n" + as_roff(text) + ".EE\n" : as_roff(text);
    }
    roff += commands_roff(*command, shown);
  }
  return roff;
}

}  // namespace

std::string manual_page_of(const CLI::App& program) {
  ShownSections shown;
  return replace_all(replace_all(embedded::manual_page, "{version}", SMITH_VERSION), "{commands}\n",
                     commands_roff(program, shown));
}

Json commands_as_json(const CLI::App& parent) {
  Json commands = Json::array();
  for (const CLI::App* command : commands_of(parent)) {
    Json sections = Json::object();
    for (const auto& [heading, entries] : sections_of(*command)) {
      for (const auto& [label, text] : entries) sections[heading][label] = text;
    }
    commands.push_back({{"name", full_name_of(*command)},
                        {"usage", usage_of(*command)},
                        {"summary", summary_of(*command)},
                        {"sections", sections},
                        {"footer", command->get_footer()},
                        {"commands", commands_as_json(*command)}});
  }
  return commands;
}

}  // namespace smith::cli
