#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/deadline.h"
#include "schema/fields.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
class Option;
}  // namespace CLI

namespace smith::cli {

/// A command's work, once its flags are parsed. It gives the exit code. `until` is cancelled by SIGINT or SIGTERM.
using Action = std::function<Result<int>(const Deadline& until)>;

/// Declares a command's arguments to CLI11, so that the commands need not include it.
///
/// `names` is as in "--model,--model-name"; a name with no dashes is a positional argument. `value` names the value
/// in the help, and tells a shell what to offer: see completion.h. Targets must live as long as the action does.
class Flags {
 public:
  using Parser = std::function<Result<>(const std::string&)>;

  /// Parsing puts the action of the command that was named in `chosen`.
  Flags(CLI::App& command, Action& chosen) : command_(&command), chosen_(&chosen) {}

  /// Adds a subcommand.
  Flags command(const std::string& name, const std::string& help);
  /// The same command, with what is added next under a heading in the help.
  [[nodiscard]] Flags group(const std::string& heading) const;
  /// Lines that the help begins with: commands that can be pasted into a shell, and comments on them.
  void examples(const std::vector<std::string>& lines);
  /// Text at the end of the help. Indented lines are shown as they are, and the others are wrapped.
  void footer(const std::string& text);
  void action(Action action);

  void add(const std::string& names, bool& target, const std::string& help);
  void add(const std::string& names, const std::string& value, std::string& target, const std::string& help,
           const std::vector<std::string>& choices = {});
  /// A flag that may repeat, or all the remaining positional arguments.
  void add(const std::string& names, const std::string& value, std::vector<std::string>& target,
           const std::string& help);
  /// `Number` is `int64_t` or `double`.
  template <class Number>
  void add(const std::string& names, const std::string& value, std::optional<Number>& target, const std::string& help,
           schema::Range range = {});
  /// A flag whose values go to `parse`, which words its own errors.
  void add_parsed(const std::string& names, const std::string& value, Parser parse, const std::string& help,
                  bool may_repeat);
  /// Makes an argument that was added compulsory.
  void require(const std::string& name);
  /// Refuses "" for an argument whose absence means something else, since a script may pass an unset variable.
  void refuse_empty(const std::string& name);

 private:
  CLI::Option* describe(CLI::Option* option, const std::string& value, const std::string& help);

  CLI::App* command_;
  Action* chosen_;
  std::string heading_ = "Options";
};

/// What a command line asks for: a command's action, or text to print, such as the help.
using Invocation = std::variant<Action, std::string>;

/// Parses `words`, the program's arguments, by the commands that `declare` adds. Help is wrapped to `width` columns.
Result<Invocation> parse_command_line(const std::string& summary, void (*declare)(Flags&),
                                      std::vector<std::string> words, size_t width);

}  // namespace smith::cli
