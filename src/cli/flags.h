#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/deadline.h"
#include "schema/fields.h"

namespace CLI {
class App;
}

namespace smith::cli {

/// A command's work, once its flags are parsed. It gives the exit code. `until` comes on SIGINT or SIGTERM.
using Action = std::function<Result<int>(const Deadline& until)>;

/// Declares a command's arguments. It keeps CLI11, which is slow to compile, in one file.
///
/// `names` is as in "--model,--model-name"; a name with no dashes is a positional argument. `value` names the value
/// in the help. Targets must live as long as the action does.
class Flags {
 public:
  Flags(CLI::App& app, Action& chosen) : app_(&app), chosen_(&chosen) {}

  /// A command below this one.
  Flags command(const std::string& name, const std::string& help);
  /// The same command, with what is added next under a heading in the help.
  [[nodiscard]] Flags group(const std::string& heading) const;
  /// Text at the end of the help.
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

 private:
  CLI::App* app_;
  Action* chosen_;
  std::string heading_ = "Options";
};

/// Gives the action that the arguments choose among the commands that `declare` adds. For --help and --version, that
/// is one that prints.
Result<Action> parse_arguments(int argc, char** argv, const std::function<void(Flags&)>& declare);

}  // namespace smith::cli
