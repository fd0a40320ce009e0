#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/deadline.h"
#include "schema/fields.h"

/// The commands and their arguments as data, from which come parsing, the help, the manual page and completion.
namespace smith::cli {

/// A command's work, once its flags are parsed. It gives the exit code. `until` comes on SIGINT or SIGTERM.
using Action = std::function<Result<int>(const Deadline& until)>;

struct ArgumentSyntax {
  std::string names;  // As in "--model,--model-name". A name with no dashes is a positional argument's.
  std::string value;  // What stands for the value, as in "FILE". A switch has none.
  std::string help;
  std::string heading;
  std::variant<bool*, std::string*, std::vector<std::string>*, std::optional<int64_t>*, std::optional<double>*> target;
  std::vector<std::string> choices;
  schema::Range range;
  bool is_required = false;
  bool may_be_empty = true;

  [[nodiscard]] bool is_positional() const { return !names.starts_with('-'); }
  [[nodiscard]] bool is_switch() const { return std::holds_alternative<bool*>(target); }
  [[nodiscard]] bool repeats() const { return std::holds_alternative<std::vector<std::string>*>(target); }
};

struct CommandSyntax {
  std::string name;  // The whole of it, as in "smith cache list".
  std::string help;
  std::string footer;
  Action action;
  std::vector<ArgumentSyntax> arguments;
  std::list<CommandSyntax> commands;

  [[nodiscard]] std::string_view last_word() const { return std::string_view(name).substr(name.rfind(' ') + 1); }

  /// The deepest command that the first of `words` name, which are taken off. It may be this one.
  [[nodiscard]] const CommandSyntax& follow(std::vector<std::string>& words) const {
    for (const CommandSyntax& command : commands) {
      if (words.empty() || words.front() != command.last_word()) continue;
      words.erase(words.begin());
      return command.follow(words);
    }
    return *this;
  }
};

}  // namespace smith::cli
