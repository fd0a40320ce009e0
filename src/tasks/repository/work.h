#pragma once

#include "tasks/repository/prepared_repo.h"

namespace smith::tasks {

/// One attempt on a repository: the workspace that the model changes. One thread uses it.
class RepoWork {
 public:
  /// `repo` must outlive it.
  RepoWork(PreparedRepo& repo, workspace::Workspace workspace) : repo_(repo), workspace_(std::move(workspace)) {}

  [[nodiscard]] PreparedRepo& repo() const { return repo_; }
  [[nodiscard]] workspace::Workspace& workspace() { return workspace_; }
  [[nodiscard]] const workspace::Workspace& workspace() const { return workspace_; }

  /// Runs the check on the changes so far: a command in the model's workspace, and a `Checker` on a clean one.
  Result<checks::CheckResult> check_workspace(const Deadline& deadline);
  /// Whether the command's latest failure in the model's workspace was on `patch`.
  [[nodiscard]] bool failed_in_workspace(const std::string& patch) const { return failed_patch_ == patch; }

  [[nodiscard]] Result<workspace::diff::Changes> changes(const Deadline& deadline) const {
    return repo_.changes_in(workspace_, deadline);
  }
  /// Makes the changes of the model's workspace those of `patch`.
  Result<> restore(const std::string& patch, const Deadline& deadline);

  /// A fingerprint of the user's tree.
  [[nodiscard]] Result<std::string> base(const Deadline& deadline) const;
  /// A sentence about what has changed since `base` gave `earlier`, or nothing if nothing has. It is an input error,
  /// which names them, if files of the saved `patch` have. The model's workspace must be fresh.
  [[nodiscard]] Result<std::string> check_base(const std::string& earlier, const std::string& patch,
                                               const Deadline& deadline) const;

 private:
  PreparedRepo& repo_;
  workspace::Workspace workspace_;
  std::optional<std::string> failed_patch_;
};

}  // namespace smith::tasks
