#include "frontends/cli/arguments/flags.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <nlohmann/json.hpp>

#include "base/spelling.h"
#include "base/text.h"
#include "frontends/cli/arguments/completion.h"
#include "frontends/cli/arguments/help.h"
#include "frontends/cli/arguments/manual.h"

namespace smith::cli {
namespace {

std::string expected_but(const std::string& expected, const std::string& text) {
  return fmt::format("expected {}, found '{}'", expected, text);
}

/// CLI11's own conversion would take "010" as octal, and accept "nan".
template <class Number>
Number parse_number(const std::string& flag, const std::string& text, schema::Range range) {
  std::string expected = std::is_integral_v<Number> ? "a whole number" : "a number";
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const auto real = static_cast<double>(number);
  if (error == std::errc() && end == text.data() + text.size() && std::isfinite(real)) {
    if (real >= range.min && real <= range.max) return number;
    expected += real < range.min ? fmt::format(" of at least {}", range.min) : fmt::format(" of at most {}", range.max);
  }
  throw CLI::ValidationError(flag, expected_but(expected, text));
}

/// CLI11 says "--model: 1 required TEXT missing" and "--seed: At Most 1 required but received 2". It also calls a
/// positional argument by a name that the help does not show.
std::string in_plain_words(const CLI::ParseError& error, const CLI::App& command) {
  std::string said = error.what();
  const std::string name = said.substr(0, said.find_first_of(": "));
  if (dynamic_cast<const CLI::ArgumentMismatch*>(&error) != nullptr) {
    if (said.ends_with(" missing")) return name + " needs a value";
    if (contains(to_lower(said), "at most 1 ")) return name + " may be given only once";
  }
  const CLI::Option* option = command.get_option_no_throw(name);
  if (option != nullptr && option->get_positional() && choices_of(*option).empty())
    said.replace(0, name.size(), option->get_option_text());
  return said;
}

std::string suggest_flag(const CLI::App& command) {
  std::vector<std::string> flags;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) flags.push_back("--" + name);
  }
  const std::string typed = command.remaining().front();
  return did_you_mean(typed.substr(0, typed.find('=')), flags);
}

Result<Invocation> parse_flags(CLI::App& command, std::vector<std::string> words, const Action& chosen, size_t width) {
  // Parsing detaches a command from its parent, and these name the parent.
  const std::string name = full_name_of(command);
  const std::string usage = usage_of(command);
  std::ranges::reverse(words);
  try {
    command.parse(words);
    return chosen;
  } catch (const CLI::CallForHelp&) {
    return help_of(command, usage, width);
  } catch (const CLI::RuntimeError& error) {
    return fail(Cause::input, "{}", error.what());
  } catch (const CLI::ParseError& error) {
    const bool is_missing = dynamic_cast<const CLI::RequiredError*>(&error) != nullptr;
    if (dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr || (is_missing && command.remaining_size() > 0)) {
      const std::string extras = join(command.remaining(), " ");
      return fail(Cause::input, "not understood: {}\n{}See `{} --help`.", extras,
                  extras.starts_with('-') ? suggest_flag(command) : "A text of several words needs quotes. ", name);
    }
    return fail(Cause::input, "{}{}\nSee `{} --help`.", in_plain_words(error, command),
                is_missing ? "\nUsage: " + usage : "", name);
  }
}

}  // namespace

Flags Flags::command(const std::string& name, const std::string& help) {
  return {*command_->add_subcommand(name, help)->footer(""), *chosen_};
}

Flags Flags::group(const std::string& heading) const {
  Flags grouped = *this;
  grouped.heading_ = heading;
  return grouped;
}

void Flags::examples(const std::vector<std::string>& lines) {
  // CLI11 has no place for them, so they follow the description's first line. See summary_of and examples_of.
  command_->description(summary_of(*command_) + "\n" + join(lines, "\n"));
}

void Flags::footer(const std::string& text) { command_->footer(text); }

void Flags::action(Action action) {
  command_->callback([chosen = chosen_, action = std::move(action)] { *chosen = action; });
}

CLI::Option* Flags::describe(CLI::Option* option, const std::string& value, const std::string& help) {
  const bool is_positional = option->get_positional();
  option->option_text(is_positional && value.empty() ? option->get_name() : value);
  return option->description(help)->type_name("")->group(is_positional ? "Arguments" : heading_);
}

void Flags::add(const std::string& names, bool& target, const std::string& help) {
  describe(command_->add_flag(names, target), "", help);
}

void Flags::add(const std::string& names, const std::string& value, std::string& target, const std::string& help,
                const std::vector<std::string>& choices) {
  CLI::Option* option = describe(command_->add_option(names, target), value, help);
  if (choices.empty()) return;
  option->type_name(join(choices, "|"))->check([choices](const std::string& text) {
    return std::ranges::count(choices, text) > 0 ? "" : expected_but(one_of(choices), text);
  });
}

void Flags::add(const std::string& names, const std::string& value, std::vector<std::string>& target,
                const std::string& help) {
  describe(command_->add_option(names, target), value, help)->allow_extra_args(!names.starts_with('-'));
}

template <class Number>
void Flags::add(const std::string& names, const std::string& value, std::optional<Number>& target,
                const std::string& help, schema::Range range) {
  const auto store = [&target, names, range](const std::string& text) {
    target = parse_number<Number>(names, text, range);
  };
  describe(command_->add_option_function<std::string>(names, store), value, help);
}
template void Flags::add(const std::string&, const std::string&, std::optional<int64_t>&, const std::string&,
                         schema::Range);
template void Flags::add(const std::string&, const std::string&, std::optional<double>&, const std::string&,
                         schema::Range);

void Flags::add_parsed(const std::string& names, const std::string& value, Parser parse, const std::string& help,
                       bool may_repeat) {
  const auto store = [parse = std::move(parse)](const CLI::results_t& texts) {
    for (const std::string& text : texts) {
      if (const Result<> parsed = parse(text); !parsed) throw CLI::RuntimeError(parsed.error().message, 1);
    }
    return true;
  };
  describe(command_->add_option(names, CLI::callback_t(store)), value, help)
      ->multi_option_policy(may_repeat ? CLI::MultiOptionPolicy::TakeAll : CLI::MultiOptionPolicy::Throw);
}

void Flags::require(const std::string& name) {
  const CLI::Option* option = command_->get_option(name)->required();
  if (option->get_expected_max() == 1) refuse_empty(name);
}

void Flags::refuse_empty(const std::string& name) {
  command_->get_option(name)->check(
      [](const std::string& text) { return text.empty() ? expected_but("a value", text) : ""; });
}

Result<Invocation> parse_command_line(const std::string& summary, void (*declare)(Flags&),
                                      std::vector<std::string> words, size_t width) {
  CLI::App program(summary, "smith");
  Action chosen;
  Flags flags(program, chosen);
  declare(flags);

  const std::string first = words.empty() ? "" : words.front();
  if (first == "--version") return std::string("smith " SMITH_VERSION "\n");
  // These are for the shells, the build and the manual, and no help shows them.
  if (first == "__complete") return completions_of(program, {words.begin() + 1, words.end()});
  if (first == "__manual") return manual_page_of(program);
  if (first == "__commands") return to_text(commands_as_json(program)) + "\n";
  if (first == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  CLI::App& command = take_command(program, words);
  if (commands_of(command).empty()) return parse_flags(command, std::move(words), chosen, width);

  const std::string help = help_of(command, usage_of(command), width);
  if (words.empty()) return fail(Cause::input, "name a command.\n\n{}", trim_end(help));
  if (words.front() == "--help" || words.front() == "-h") return help;
  std::vector<std::string> names;
  for (const CLI::App* below : commands_of(command)) names.push_back(below->get_name());
  return fail(Cause::input, "not understood: {}\n{}First comes a command: {}.\nSee `{} --help`.", words.front(),
              did_you_mean(words.front(), names), one_of(names), full_name_of(command));
}

}  // namespace smith::cli
