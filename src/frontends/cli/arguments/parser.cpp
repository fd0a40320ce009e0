#include "frontends/cli/arguments/parser.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <CLI/CLI.hpp>

#include "base/text.h"
#include "frontends/cli/arguments/flags.h"
#include "frontends/cli/arguments/help.h"

namespace smith::cli {
namespace {

std::string name_in_errors(const ArgumentSyntax& argument) {
  const bool has_plain_value = argument.is_positional() && argument.choices.empty();
  return has_plain_value ? argument.value : argument.names.substr(0, argument.names.find(','));
}

[[noreturn]] void refuse_value(const ArgumentSyntax& argument, const std::string& expected, const std::string& text) {
  throw CLI::ValidationError(name_in_errors(argument), fmt::format("expected {}, found '{}'", expected, text));
}

CLI::Option* bind_target(CLI::App& app, const ArgumentSyntax& argument, bool& target) {
  return app.add_flag(argument.names, target);
}

CLI::Option* bind_target(CLI::App& app, const ArgumentSyntax& argument, std::string& target) {
  return app.add_option_function<std::string>(argument.names, [&](const std::string& text) {
    if (!argument.choices.empty() && std::ranges::count(argument.choices, text) == 0) {
      refuse_value(argument, one_of(argument.choices), text);
    }
    if (text.empty() && (argument.is_required || !argument.may_be_empty)) refuse_value(argument, "a value", text);
    target = text;
  });
}

CLI::Option* bind_target(CLI::App& app, const ArgumentSyntax& argument, std::vector<std::string>& target) {
  return app.add_option(argument.names, target)->allow_extra_args(argument.is_positional());
}

template <class Number>
CLI::Option* bind_target(CLI::App& app, const ArgumentSyntax& argument, std::optional<Number>& target) {
  return app.add_option_function<std::string>(argument.names, [&](const std::string& text) {
    const char* kind = std::is_integral_v<Number> ? "a whole number" : "a number";
    const auto [min, max] = argument.range;
    Number number{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    const auto real = static_cast<double>(number);
    if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(real)) {
      refuse_value(argument, kind, text);
    }
    if (real < min) refuse_value(argument, fmt::format("{} of at least {}", kind, min), text);
    if (real > max) refuse_value(argument, fmt::format("{} of at most {}", kind, max), text);
    target = number;
  });
}

// CLI11 says "--model: 1 required NAME missing", and "--seed: At Most 1 required but received 2".
std::string in_plain_words(const CLI::ArgumentMismatch& error) {
  const std::string said = error.what();
  const std::string flag = said.substr(0, said.find(':'));
  if (said.ends_with(" missing")) return flag + " needs a value";
  return contains(to_lower(said), "at most 1 ") ? flag + " may be given only once" : said;
}

Result<Action> parse_flags(const CommandSyntax& command, std::vector<std::string> words) {
  CLI::App app;
  std::vector<const CLI::Option*> options;
  for (const ArgumentSyntax& argument : command.arguments) {
    const auto bind = [&](auto* target) { return bind_target(app, argument, *target); };
    options.push_back(std::visit(bind, argument.target)->type_name(argument.value));
  }
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    return printing(help_of(command));
  } catch (const CLI::ExtrasError&) {
    const std::vector<std::string> extras = app.remaining();
    const bool is_flag = !extras.empty() && extras.front().starts_with('-');
    return fail(Cause::input, "not understood: {}\n{}See `{} --help`.", join(extras, " "),
                is_flag ? "" : "A text of several words needs quotes. ", command.name);
  } catch (const CLI::ArgumentMismatch& error) {
    return fail(Cause::input, "{}\nSee `{} --help`.", in_plain_words(error), command.name);
  } catch (const CLI::ParseError& error) {
    return fail(Cause::input, "{}\nSee `{} --help`.", error.what(), command.name);
  }
  for (size_t index = 0; index < options.size(); ++index) {
    if (!command.arguments[index].is_required || options[index]->count() > 0) continue;
    return fail(Cause::input, "{} is required\nUsage: {}\nSee `{} --help`.", name_in_errors(command.arguments[index]),
                usage_of(command), command.name);
  }
  return command.action;
}

}  // namespace

Result<Action> parse_arguments(const CommandSyntax& program, std::vector<std::string> words) {
  if (!words.empty() && words.front() == "--version") return printing("smith " SMITH_VERSION "\n");
  if (!words.empty() && words.front() == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  const CommandSyntax& command = program.follow(words);
  if (command.commands.empty()) return parse_flags(command, std::move(words));

  if (words.empty()) return fail(Cause::input, "name a command.\n\n{}", trim_end(help_of(command)));
  if (words.front() == "--help" || words.front() == "-h") return printing(help_of(command));
  std::vector<std::string> names;
  for (const CommandSyntax& below : command.commands) names.emplace_back(below.last_word());
  return fail(Cause::input, "not understood: {}\nFirst comes a command: {}.\nSee `{} --help`.", words.front(),
              one_of(names), command.name);
}

}  // namespace smith::cli
