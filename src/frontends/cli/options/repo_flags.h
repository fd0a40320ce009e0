#pragma once

#include <memory>

#include "frontends/cli/arguments/flags.h"
#include "tasks/repository/task.h"

namespace smith::cli {

struct RepoFlags {
  std::string repo;
  bool no_repo = false;
  std::string check;
  std::vector<std::string> hide;
  std::vector<std::string> reveal;
  std::string setup;
  std::vector<std::string> allow_ports;
  std::vector<std::string> env;
  bool allow_test_changes = false;
  bool allow_check_timeout = false;
  bool allow_blocked_check = false;
  bool apply = false;

  /// Whether any flag was given that only work on a repository has a use for.
  [[nodiscard]] bool any_given() const {
    return !repo.empty() || !check.empty() || !hide.empty() || !reveal.empty() || !setup.empty() ||
           !allow_ports.empty() || !env.empty() || allow_test_changes || allow_check_timeout || allow_blocked_check ||
           apply;
  }
};

/// Adds the flags that set up a workspace.
void add_repo_flags(const Flags& command, RepoFlags& flags);
/// Adds those that only a run has a use for, since they concern its verdict.
void add_verdict_flags(const Flags& command, RepoFlags& flags);

/// The task of reaching `goal` in the repository that the flags name, or else in the enclosing git work tree. Null
/// under --no-repo. To have none of the three is an input error.
Result<std::optional<session::Task>> repo_task(const std::string& goal, const RepoFlags& flags);

/// `goal`, with each flag that was given in place of its own setting. --hide adds to what it hides.
Result<tasks::RepoGoal> with_repo_flags(tasks::RepoGoal goal, const RepoFlags& flags);

/// Applies the patch in a run's folder, and says so on standard error. For --apply, call it after a solved run.
Result<> apply_and_tell(const fs::path& run_folder, bool force, const Deadline& until);

}  // namespace smith::cli
