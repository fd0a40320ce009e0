#pragma once

#include <set>

#include "checks/test_log.h"
#include "workspace/view/workspace.h"

/// Tells from a failed check's output whether the fault lies with the check or the walls, rather than the code.
namespace smith::checks {

/// What the check already has, so that no hint asks for it again.
struct Allowances {
  fs::path root;
  std::vector<std::string> hidden;
  std::vector<int> ports;
  std::set<std::string> variables;
  bool has_setup = false;
  std::set<int> listening;  ///< The TCP ports on which this machine listens, whether allowed or not.
};

/// For the user: a sentence on a flag that might let the check pass.
struct Hint {
  std::string text;
  /// The check asked for something that this machine has, and that the sandbox keeps from it. Other hints are guesses.
  bool is_wall = false;

  auto operator<=>(const Hint&) const = default;
};

/// An input error with the cause and the remedy, if the check found no program to run or is no shell command. A program
/// that one of the project's own scripts misses does not count: that may be the bug.
Result<> require_started(const std::string& check, const workspace::Ran& ran, const TestLog& log,
                         const Allowances& allowed);

/// The ports for `Allowances::listening`, from the kernel's table. No connection is made.
std::set<int> listening_ports();

/// Unless the output is from their `own_code`, none is for a
/// file or a variable: a model could print the name of any that it would like to see.
std::vector<Hint> hints_for(const std::string& check, std::string_view output, const Allowances& allowed,
                            bool own_code);

}  // namespace smith::checks
