#include "frontends/cli/arguments/help.h"

#include <algorithm>

#include "base/text.h"
#include "frontends/cli/terminal/screen.h"

namespace smith::cli {
namespace {

constexpr size_t kWidestHelpLabel = 26;

std::string label_of(const ArgumentSyntax& argument) {
  if (argument.is_positional()) return argument.value + (argument.repeats() ? "..." : "");
  return replace_all(argument.names, ",", ", ") + (argument.is_switch() ? "" : " " + argument.value);
}

HelpEntry help_entry_of(const ArgumentSyntax& argument) {
  const auto is_told = [&](const std::string& choice) { return contains(argument.value + argument.help, choice); };
  if (std::ranges::all_of(argument.choices, is_told)) return {label_of(argument), argument.help};
  return {label_of(argument), fmt::format("{}. {}", one_of(argument.choices), argument.help)};
}

// The first line is taken to stand at `indent` already.
std::string filled_to(size_t width, size_t indent, std::string_view text) {
  std::string filled;
  size_t column = indent;
  for (const std::string_view word : split(text, ' ')) {
    if (column > indent && column + 1 + word.size() > width) {
      filled += "\n" + std::string(indent, ' ');
      column = indent;
    } else if (column > indent) {
      filled += ' ';
      ++column;
    }
    filled += word;
    column += word.size();
  }
  return filled + "\n";
}

std::string help_sections_text(const std::vector<HelpSection>& sections, size_t width) {
  size_t widest = 0;
  for (const HelpSection& section : sections) {
    for (const auto& [label, text] : section.entries) {
      if (label.size() <= kWidestHelpLabel) widest = std::max(widest, label.size());
    }
  }
  std::string shown;
  for (const auto& [heading, entries] : sections) {
    shown += fmt::format("\n{}:\n", heading);
    for (const auto& [label, text] : entries) {
      if (label.size() > widest) shown += fmt::format("  {}\n", label);
      shown +=
          fmt::format("  {:{}}  {}", label.size() > widest ? "" : label, widest, filled_to(width, widest + 4, text));
    }
  }
  return shown;
}

}  // namespace

std::string one_of(const std::vector<std::string>& choices) {
  if (choices.size() < 2) return join(choices, "");
  return join({choices.begin(), choices.end() - 1}, ", ") + " or " + choices.back();
}

std::string usage_of(const CommandSyntax& command) {
  if (!command.commands.empty()) return command.name + " COMMAND ...";
  std::string usage = command.name;
  bool has_options = false;
  for (const ArgumentSyntax& argument : command.arguments) {
    if (argument.is_required) {
      usage += " " + label_of(argument);
    } else if (argument.is_positional()) {
      usage += " [" + label_of(argument) + "]";
    } else {
      has_options = true;
    }
  }
  return usage + (has_options ? " [OPTIONS]" : "");
}

std::vector<HelpSection> sections_of(const CommandSyntax& command) {
  std::vector<HelpSection> sections;
  for (const ArgumentSyntax& argument : command.arguments) {
    auto section = std::ranges::find(sections, argument.heading, &HelpSection::heading);
    if (section == sections.end()) {
      section = sections.insert(argument.is_positional() ? sections.begin() : sections.end(), {argument.heading});
    }
    section->entries.push_back(help_entry_of(argument));
  }
  return sections;
}

std::vector<HelpParagraph> footer_of(const CommandSyntax& command) {
  std::vector<HelpParagraph> paragraphs;
  bool follows_gap = true;
  for (const std::string_view line : split_lines(command.footer)) {
    const bool is_verbatim = line.starts_with(' ');
    if (!line.empty() && (follows_gap || paragraphs.back().is_verbatim != is_verbatim)) {
      paragraphs.push_back({std::string(line), is_verbatim, follows_gap});
    } else if (!line.empty()) {
      paragraphs.back().text.append(is_verbatim ? "\n" : " ").append(line);
    }
    follows_gap = line.empty();
  }
  return paragraphs;
}

std::string help_of(const CommandSyntax& command) {
  const size_t width = std::max<size_t>(Screen().width(), 60);
  std::vector<HelpSection> sections = sections_of(command);
  if (!command.commands.empty()) sections.push_back({"Commands"});
  for (const CommandSyntax& below : command.commands) {
    sections.back().entries.push_back({std::string(below.last_word()), below.help});
  }
  std::string help = fmt::format("{}\nUsage: {}\n{}", filled_to(width, 0, command.help), usage_of(command),
                                 help_sections_text(sections, width));
  for (const auto& [text, is_verbatim, follows_gap] : footer_of(command)) {
    help += (follows_gap ? "\n" : "") + (is_verbatim ? text + "\n" : filled_to(width, 0, text));
  }
  return help;
}

}  // namespace smith::cli
