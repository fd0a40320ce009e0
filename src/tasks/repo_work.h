#pragma once

#include <memory>
#include <set>

#include "tasks/repo_check.h"
#include "workspace/workspace.h"

namespace smith::tasks {

/// A project, the workspace that the model changes, and the check that judges the changes. One thread uses it.
class RepoWork {
 public:
  /// `check` is a shell command, or empty.
  static Result<std::unique_ptr<RepoWork>> open(workspace::Options options, std::string check,
                                                const Deadline& deadline);

  [[nodiscard]] const workspace::Project& project() const { return *project_; }
  [[nodiscard]] const workspace::Workspace& workspace() const { return workspace_; }
  [[nodiscard]] const std::string& check() const { return check_; }
  [[nodiscard]] const std::optional<CheckResult>& baseline() const { return baseline_; }

  /// Runs the check on the untouched tree, in a workspace of its own. Later results are compared with this one, and
  /// the files that it creates are known as the check's by-products, which stay out of the patch.
  Result<> take_baseline(const Deadline& deadline);
  /// Runs the check in the model's workspace.
  [[nodiscard]] Result<CheckResult> check_workspace(const Deadline& deadline) const;
  /// After the baseline, runs the check on a clean workspace with only `patch` applied. A patch that does not apply is
  /// an input error.
  Result<CheckResult> check_patch(const std::string& patch, const Deadline& deadline);
  /// The user's edits since the start, which that workspace showed to the check.
  [[nodiscard]] Result<std::vector<std::string>> edits_seen_by_check(const Deadline& deadline) const {
    return clean_->edits_showing_through(deadline);
  }

  /// Ignored files that the check itself writes are not listed as such.
  [[nodiscard]] Result<workspace::diff::Changes> changes(const Deadline& deadline) const;

 private:
  RepoWork(std::unique_ptr<workspace::Project> project, workspace::Workspace workspace, std::string check)
      : project_(std::move(project)), workspace_(std::move(workspace)), check_(std::move(check)) {}
  [[nodiscard]] Result<CheckResult> run_check(const workspace::Workspace& place, const Deadline& deadline) const;

  std::unique_ptr<workspace::Project> project_;
  workspace::Workspace workspace_;
  std::optional<workspace::Workspace> clean_;  ///< Never the model's.
  std::string check_;
  Seconds check_limit_{1800};
  std::optional<CheckResult> baseline_;
  std::vector<std::string> by_products_;
  std::set<std::string> ignored_by_products_;  ///< Through `encode_path`.
};

}  // namespace smith::tasks
