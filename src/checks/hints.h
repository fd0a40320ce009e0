#pragma once

#include <optional>
#include <set>

#include "checks/test_log.h"
#include "protocol/approval.h"
#include "workspace/view/workspace.h"

/// Tells from a failed check's output whether the command or the sandbox is at fault, rather than the code.
namespace smith::checks {

/// What the check is already allowed, so that no hint suggests it again.
struct Allowances {
  fs::path root;
  std::vector<std::string> hidden;
  std::vector<int> ports;
  std::set<std::string> variables;
  bool has_setup = false;
  std::set<int> listening;     ///< The TCP ports on which this machine listens, whether allowed or not.
  bool may_install = false;    ///< The user has allowed a host, so the model may be able to fetch what is missing.
  std::string namespaces_fix;  ///< How to get the namespaces tier. Empty if the check runs in it.
};

/// A sentence for the user about a flag that might let the check pass.
struct Hint {
  std::string text;
  /// True if the check asked for something that this machine has and the sandbox blocks. Other hints are guesses.
  bool is_wall = false;
  /// What a user can be asked for in place of the flag, if there is such a thing.
  std::optional<ApprovalRequest> request;
};

/// Fails with an input error that gives the cause and the remedy, if the check is not a valid shell command or its
/// program is missing. A missing program that one of the project's own scripts calls does not count, because that may
/// be the bug.
Result<> require_started(const std::string& check, const workspace::Ran& ran, const TestLog& log,
                         const Allowances& allowed);

/// The ports for `Allowances::listening`, from the kernel's table. No connection is made.
std::set<int> listening_ports();

/// The hints that fit a failed check's output. `own_code` says that only the user's code ran. Without it, no hint names
/// a file or a variable, because the model could print the name of any that it would like to see.
std::vector<Hint> hints_for(const std::string& check, std::string_view output, const Allowances& allowed,
                            bool own_code);

}  // namespace smith::checks
