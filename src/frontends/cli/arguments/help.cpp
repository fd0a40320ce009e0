#include "frontends/cli/arguments/help.h"

#include <algorithm>

#include "base/text.h"

namespace smith::cli {
namespace {

constexpr size_t kWidestHelpLabel = 26;

std::string label_of(const CLI::Option& argument) {
  const std::string& value = argument.get_option_text();
  if (argument.get_positional()) return value + (argument.get_expected_max() > 1 ? "..." : "");
  return replace_all(argument.get_name(false, true), ",", ", ") + (value.empty() ? "" : " " + value);
}

HelpEntry help_entry_of(const CLI::Option& argument) {
  const std::string& help = argument.get_description();
  const std::vector<std::string> choices = choices_of(argument);
  const auto is_shown = [&](const std::string& choice) { return contains(argument.get_option_text() + help, choice); };
  return {label_of(argument), std::ranges::all_of(choices, is_shown) ? help : one_of(choices) + ". " + help};
}

/// The caller has already indented the first line.
std::string wrapped_to(size_t width, size_t indent, std::string_view text) {
  std::string wrapped;
  size_t column = indent;
  for (const std::string_view word : split(text, ' ')) {
    if (column > indent && column + 1 + word.size() > width) {
      wrapped += "\n" + std::string(indent, ' ');
      column = indent;
    } else if (column > indent) {
      wrapped += ' ';
      ++column;
    }
    wrapped += word;
    column += word.size();
  }
  return wrapped + "\n";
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
          fmt::format("  {:{}}  {}", label.size() > widest ? "" : label, widest, wrapped_to(width, widest + 4, text));
    }
  }
  return shown;
}

}  // namespace

std::vector<const CLI::App*> commands_of(const CLI::App& command) { return command.get_subcommands({}); }

std::vector<const CLI::Option*> arguments_of(const CLI::App& command) {
  return command.get_options([&](const CLI::Option* option) { return option != command.get_help_ptr(); });
}

std::vector<std::string> choices_of(const CLI::Option& argument) {
  const std::string listed = argument.get_type_name();
  if (listed.empty()) return {};
  const std::vector<std::string_view> choices = split(listed, '|');
  return {choices.begin(), choices.end()};
}

std::string summary_of(const CLI::App& command) {
  const std::string description = command.get_description();
  return description.substr(0, description.find('\n'));
}

std::string examples_of(const CLI::App& command) {
  const std::string description = command.get_description();
  const size_t end_of_summary = description.find('\n');
  if (end_of_summary == std::string::npos) return {};
  return "  " + replace_all(description.substr(end_of_summary + 1), "\n", "\n  ");
}

std::string full_name_of(const CLI::App& command) {
  return (command.get_parent() == nullptr ? "" : full_name_of(*command.get_parent()) + " ") + command.get_name();
}

CLI::App& take_command(CLI::App& command, std::vector<std::string>& words) {
  const auto is_named = [&](const CLI::App* below) { return !words.empty() && below->get_name() == words.front(); };
  const std::vector<CLI::App*> named = command.get_subcommands(is_named);
  if (named.empty()) return command;
  words.erase(words.begin());
  return take_command(*named.front(), words);
}

std::string one_of(const std::vector<std::string>& choices) {
  if (choices.size() < 2) return join(choices, "");
  return join({choices.begin(), choices.end() - 1}, ", ") + " or " + choices.back();
}

std::string usage_of(const CLI::App& command) {
  std::string usage = full_name_of(command);
  if (!commands_of(command).empty()) return usage + " COMMAND ...";
  bool has_options = false;
  for (const CLI::Option* argument : arguments_of(command)) {
    if (argument->get_required()) {
      usage += " " + label_of(*argument);
    } else if (argument->get_positional()) {
      usage += " [" + label_of(*argument) + "]";
    } else {
      has_options = true;
    }
  }
  return usage + (has_options ? " [OPTIONS]" : "");
}

std::vector<HelpSection> sections_of(const CLI::App& command) {
  std::vector<HelpSection> sections;
  for (const CLI::Option* argument : arguments_of(command)) {
    auto section = std::ranges::find(sections, argument->get_group(), &HelpSection::heading);
    if (section == sections.end()) {
      section =
          sections.insert(argument->get_positional() ? sections.begin() : sections.end(), {argument->get_group()});
    }
    section->entries.push_back(help_entry_of(*argument));
  }
  return sections;
}

std::vector<HelpParagraph> footer_of(const CLI::App& command) {
  std::vector<HelpParagraph> paragraphs;
  bool follows_gap = true;
  const std::string footer = command.get_footer();
  for (const std::string_view line : split_lines(footer)) {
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

std::string help_of(const CLI::App& command, const std::string& usage, size_t width) {
  std::vector<HelpSection> sections = sections_of(command);
  if (!commands_of(command).empty()) sections.push_back({"Commands"});
  for (const CLI::App* below : commands_of(command)) {
    sections.back().entries.push_back({below->get_name(), summary_of(*below)});
  }
  std::string help = fmt::format("{}\nExamples:\n{}\n\nUsage: {}\n{}", wrapped_to(width, 0, summary_of(command)),
                                 examples_of(command), usage, help_sections_text(sections, width));
  for (const auto& [text, is_verbatim, follows_gap] : footer_of(command)) {
    help += (follows_gap ? "\n" : "") + (is_verbatim ? text + "\n" : wrapped_to(width, 0, text));
  }
  return help;
}

}  // namespace smith::cli
