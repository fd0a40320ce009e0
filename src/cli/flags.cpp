#include "cli/flags.h"

#include <charconv>
#include <cmath>

#include <CLI/CLI.hpp>

#include "base/text.h"

namespace smith::cli {
namespace {

template <class Number>
CLI::Option* add_number(CLI::App& app, const std::string& names, std::optional<Number>& target, const std::string& help,
                        schema::Range range) {
  const auto store = [&target, range, name = names.substr(0, names.find(','))](const std::string& text) {
    const char* kind = std::is_integral_v<Number> ? "a whole number" : "a number";
    const auto refuse = [&](const std::string& expected) {
      throw CLI::ValidationError(name, fmt::format("expected {}, found '{}'", expected, text));
    };
    Number number{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    const auto real = static_cast<double>(number);
    if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(real)) refuse(kind);
    if (real < range.min) refuse(fmt::format("{} of at least {}", kind, range.min));
    if (real > range.max) refuse(fmt::format("{} of at most {}", kind, range.max));
    target = number;
  };
  return app.add_option_function<std::string>(names, store, help);
}

Action printing(std::string text) {
  return [text = std::move(text)](const Deadline& /*until*/) -> Result<int> {
    fmt::print("{}", text);
    return 0;
  };
}

}  // namespace

Flags Flags::command(const std::string& name, const std::string& help) {
  return {*app_->add_subcommand(name, help)->group("Commands"), *chosen_};
}

Flags Flags::group(const std::string& heading) const {
  Flags grouped = *this;
  grouped.heading_ = heading;
  return grouped;
}

void Flags::footer(const std::string& text) { app_->footer(text); }

void Flags::action(Action action) {
  app_->callback([chosen = chosen_, action = std::move(action)] { *chosen = action; });
}

void Flags::add(const std::string& names, bool& target, const std::string& help) {
  app_->add_flag(names, target, help)->group(heading_);
}

void Flags::add(const std::string& names, const std::string& value, std::string& target, const std::string& help,
                const std::vector<std::string>& choices) {
  CLI::Option* option = app_->add_option(names, target, help)->type_name(value)->group(heading_);
  if (!choices.empty()) option->check(CLI::IsMember(choices).description(""));
}

void Flags::add(const std::string& names, const std::string& value, std::vector<std::string>& target,
                const std::string& help) {
  CLI::Option* option = app_->add_option(names, target, help)->type_name(value)->group(heading_);
  if (names.starts_with('-')) option->allow_extra_args(false);
}

void Flags::add(const std::string& names, const std::string& value, std::optional<int64_t>& target,
                const std::string& help, schema::Range range) {
  add_number(*app_, names, target, help, range)->type_name(value)->group(heading_);
}

void Flags::add(const std::string& names, const std::string& value, std::optional<double>& target,
                const std::string& help, schema::Range range) {
  add_number(*app_, names, target, help, range)->type_name(value)->group(heading_);
}

void Flags::require(const std::string& name) { app_->get_option(name)->required(); }

Result<Action> parse_arguments(int argc, char** argv, const std::function<void(Flags&)>& declare) {
  CLI::App app("A coding agent that runs its model's Python in a sandbox, within a budget, and verifies the answer.",
               "smith");
  app.set_version_flag("--version", "smith " SMITH_VERSION);
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(34);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  Action chosen;
  Flags flags(app, chosen);
  declare(flags);
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return printing(app.help());
  } catch (const CLI::CallForVersion& version) {
    return printing(std::string(version.what()) + "\n");
  } catch (const CLI::ExtrasError&) {
    return fail(Cause::input, "not understood: {}\nA text of several words needs quotes. See `smith --help`.",
                join(app.remaining(/*recurse=*/true), " "));
  } catch (const CLI::ParseError& error) {
    const auto commands = app.get_subcommands();
    return fail(Cause::input, "{}\nSee `smith {}--help`.", error.what(),
                commands.empty() ? "" : commands.front()->get_name() + " ");
  }
  if (!chosen) return fail(Cause::input, "name a command.\n\n{}", app.help());
  return chosen;
}

}  // namespace smith::cli
