#pragma once

#include <set>

#include "checks/runner.h"
#include "install/index_settings.h"
#include "protocol/approval.h"
#include "proxy/connection.h"

namespace smith::install {

/// How a command ended that ran behind the proxy.
struct Installed {
  workspace::Ran ran;
  std::vector<proxy::Failure> failures;

  [[nodiscard]] bool succeeded() const { return ran.exit && ran.exit->ok(); }
  /// For the model: the output, a line for each host that was not reached, and the exit code.
  [[nodiscard]] std::string describe(size_t max_output_bytes) const;
};

/// Runs commands in a workspace's jail, with the proxy as their only way out. One thread uses it.
class Installer {
 public:
  /// `allowed` are the values of --allow-host. It gives `project`'s other commands the settings that they need to use
  /// what gets installed, so make it before any of their jails starts.
  static Result<Installer> make(workspace::Project& project, const std::vector<std::string>& allowed);

  /// From now on it is asked about each other host. Until then, those are refused. It must outlive its use.
  void ask_through(Approver& approver) { approver_ = &approver; }

  /// It is no error if the command fails, or if `limit` passes. Where no jail can be kept behind a proxy, it is an
  /// input error that says why.
  Result<Installed> run(const workspace::Workspace& place, const std::string& command, Seconds limit,
                        const std::function<void(std::string_view)>& watch, const Deadline& deadline);

  /// The values of --allow-host that would have let through all that has been refused, and is still.
  [[nodiscard]] std::vector<std::string> missing_hosts() const;
  void forget_refusals() { refused_.clear(); }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return settings_.warnings; }

 private:
  Result<> write_settings(const workspace::Workspace& place, const Deadline& deadline);
  Result<bool> is_allowed(const proxy::Endpoint& target, const std::string& command, const Deadline& deadline);
  Result<Installed> run_once(const workspace::Workspace& place, const std::string& command, Seconds limit,
                             const std::function<void(std::string_view)>& watch, const Deadline& deadline);

  std::vector<proxy::Endpoint> allowed_;
  IndexSettings settings_;
  proxy::Rules rules_;
  Approver* approver_ = nullptr;
  std::set<proxy::Endpoint> refused_;
  std::set<proxy::Endpoint> denied_now_;  ///< By the user, during the current call of `run`.
  bool has_kept_waiting_ = false;         ///< A command of that call waited long for the user to say yes.
};

}  // namespace smith::install
