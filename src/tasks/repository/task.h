#pragma once

#include <functional>
#include <map>
#include <memory>

#include "session/task.h"
#include "tasks/repository/work.h"

namespace smith::tasks {

/// Work on a repository, as the user asked for it.
struct RepoGoal {
  std::string goal;
  std::string repository;  ///< An absolute path.
  std::string check;       ///< A shell command. Empty for none.
  std::vector<std::string> hide;
  std::vector<std::string> reveal;
  std::string setup;
  std::vector<int> allow_ports;
  std::vector<std::string> env;  ///< The names of the variables that commands get.
  /// Their values, which are never stored. One that is not here is read from our own environment.
  std::map<std::string, std::string> values;
  bool allow_test_changes = false;
  bool allow_check_timeout = false;  ///< A first run of the check that does not end is the failure to mend.
  bool allow_blocked_check = false;  ///< A first run that seems to fail for a wall of the sandbox stops nothing.

  static constexpr auto fields() {
    return std::tuple{schema::required("goal", &RepoGoal::goal),
                      schema::required("repository", &RepoGoal::repository),
                      schema::optional("check", &RepoGoal::check),
                      schema::optional("hide", &RepoGoal::hide),
                      schema::optional("reveal", &RepoGoal::reveal),
                      schema::optional("setup", &RepoGoal::setup),
                      schema::optional("allow_ports", &RepoGoal::allow_ports),
                      schema::optional("env", &RepoGoal::env),
                      schema::optional("allow_test_changes", &RepoGoal::allow_test_changes),
                      schema::optional("allow_check_timeout", &RepoGoal::allow_check_timeout),
                      schema::optional("allow_blocked_check", &RepoGoal::allow_blocked_check)};
  }
};

/// An environment's tools and `patch` work without `pose`.
/// `tell` gets lines for the user that should not wait for the run's end, such as the set-up's output.
session::Task new_repo_task(const RepoGoal& goal, std::function<void(std::string_view)> tell = {});

/// The same work on an image's tree, which the caller has prepared.
std::shared_ptr<session::PreparedTask> prepared_repo_task(std::unique_ptr<PreparedRepo> repo, std::string goal);

}  // namespace smith::tasks
