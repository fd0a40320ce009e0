#include "frontends/cli/arguments/flags.h"

#include "frontends/cli/terminal/output.h"

namespace smith::cli {

Flags Flags::command(const std::string& name, const std::string& help) {
  command_->commands.push_back({command_->name + " " + name, help});
  return Flags(command_->commands.back());
}

Flags Flags::group(const std::string& heading) const {
  Flags grouped = *this;
  grouped.heading_ = heading;
  return grouped;
}

void Flags::footer(const std::string& text) { command_->footer = text; }

void Flags::action(Action action) { command_->action = std::move(action); }

void Flags::declare(ArgumentSyntax argument) {
  argument.heading = argument.is_positional() ? "Arguments" : heading_;
  if (argument.is_positional() && argument.value.empty()) argument.value = argument.names;
  command_->arguments.push_back(std::move(argument));
}

void Flags::add(const std::string& names, bool& target, const std::string& help) {
  declare({.names = names, .help = help, .target = &target});
}

void Flags::add(const std::string& names, const std::string& value, std::string& target, const std::string& help,
                const std::vector<std::string>& choices) {
  declare({.names = names, .value = value, .help = help, .target = &target, .choices = choices});
}

void Flags::add(const std::string& names, const std::string& value, std::vector<std::string>& target,
                const std::string& help) {
  declare({.names = names, .value = value, .help = help, .target = &target});
}

void Flags::add(const std::string& names, const std::string& value, std::optional<int64_t>& target,
                const std::string& help, schema::Range range) {
  declare({.names = names, .value = value, .help = help, .target = &target, .range = range});
}

void Flags::add(const std::string& names, const std::string& value, std::optional<double>& target,
                const std::string& help, schema::Range range) {
  declare({.names = names, .value = value, .help = help, .target = &target, .range = range});
}

void Flags::require(const std::string& name) {
  for (ArgumentSyntax& argument : command_->arguments) argument.is_required |= argument.names == name;
}

void Flags::refuse_empty(const std::string& name) {
  for (ArgumentSyntax& argument : command_->arguments) argument.may_be_empty &= argument.names != name;
}

Action printing(std::string text) {
  return [text = std::move(text)](const Deadline& /*until*/) -> Result<int> {
    write_to_stdout(text);
    return 0;
  };
}

}  // namespace smith::cli
