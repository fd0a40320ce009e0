#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "frontends/cli/arguments/syntax.h"

namespace smith::cli {

/// Declares a command's arguments.
///
/// `names` is as in "--model,--model-name"; a name with no dashes is a positional argument. `value` names the value
/// in the help, and tells a shell what to offer: see completion.h. Targets must live as long as the action does.
class Flags {
 public:
  explicit Flags(CommandSyntax& command) : command_(&command) {}

  /// A command below this one.
  Flags command(const std::string& name, const std::string& help);
  /// The same command, with what is added next under a heading in the help.
  [[nodiscard]] Flags group(const std::string& heading) const;
  /// Text at the end of the help. A line that is indented is shown as it is, and the others are filled.
  void footer(const std::string& text);
  void action(Action action);

  void add(const std::string& names, bool& target, const std::string& help);
  void add(const std::string& names, const std::string& value, std::string& target, const std::string& help,
           const std::vector<std::string>& choices = {});
  /// A flag that may repeat, or all the remaining positional arguments.
  void add(const std::string& names, const std::string& value, std::vector<std::string>& target,
           const std::string& help);
  void add(const std::string& names, const std::string& value, std::optional<int64_t>& target, const std::string& help,
           schema::Range range = {});
  void add(const std::string& names, const std::string& value, std::optional<double>& target, const std::string& help,
           schema::Range range = {});
  /// Makes an argument that was added compulsory.
  void require(const std::string& name);
  /// For a text argument whose absence means something else: an unset variable in a script must not choose that.
  void refuse_empty(const std::string& name);

 private:
  void declare(ArgumentSyntax argument);

  CommandSyntax* command_;
  std::string heading_ = "Options";
};

/// An action that only prints `text`.
Action printing(std::string text);

}  // namespace smith::cli
