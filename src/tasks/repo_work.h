#pragma once

#include <functional>
#include <memory>
#include <set>

#include "tasks/repo_check.h"
#include "tasks/repo_hints.h"
#include "workspace/workspace.h"

namespace smith::tasks {

/// A project, the workspace that the model changes, and the check that judges the changes. One thread uses it.
class RepoWork {
 public:
  /// Judges a clean workspace, which it may change at will, in `limit` or less.
  using Checker = std::function<Result<CheckResult>(const workspace::Workspace& clean, Seconds limit, const Deadline&)>;

  /// `check` is a shell command, or empty.
  static Result<std::unique_ptr<RepoWork>> open(workspace::Options options, std::string check,
                                                const Deadline& deadline);

  /// Puts `checker` in the place of the shell command, which is then only the check's name.
  void check_by(Checker checker) { checker_ = std::move(checker); }
  [[nodiscard]] bool checks_by_command() const { return !check_.empty() && !checker_; }
  /// Whether the tree is an image's, and not the user's.
  [[nodiscard]] bool in_image() const { return in_image_; }

  [[nodiscard]] workspace::Project& project() { return *project_; }
  [[nodiscard]] workspace::Workspace& workspace() { return workspace_; }
  [[nodiscard]] const workspace::Project& project() const { return *project_; }
  [[nodiscard]] const workspace::Workspace& workspace() const { return workspace_; }
  [[nodiscard]] const std::string& check() const { return check_; }
  [[nodiscard]] const std::optional<CheckResult>& baseline() const { return baseline_; }

  /// Runs the check on the untouched tree, in a workspace of its own. Later results are compared with this one, and
  /// the files that it creates are known as the check's by-products, which stay out of the patch. A command that
  /// cannot start is an input error.
  Result<> take_baseline(const Deadline& deadline);
  /// Runs the check on the changes so far: a command in the model's workspace, and a `Checker` on a clean one.
  Result<CheckResult> check_workspace(const Deadline& deadline);
  /// After the baseline, runs the check on a clean workspace with only `patch` applied. A patch that does not apply is
  /// an input error.
  Result<CheckResult> check_patch(const std::string& patch, const Deadline& deadline);
  /// Makes the clean workspace hold only the tests of `patch`: the files `tests`, and tests that lie in source files.
  /// Gives the lines of `diff::revert_code` about the others.
  Result<std::string> keep_only_tests(const std::string& patch, const std::vector<std::string>& tests,
                                      const Deadline& deadline);
  /// Runs the check on the clean workspace as it is, and compares it with nothing.
  [[nodiscard]] Result<CheckResult> check_clean(Seconds limit, const Deadline& deadline) const;
  /// The user's edits since the start, which that workspace showed to the check.
  [[nodiscard]] Result<std::vector<std::string>> edits_seen_by_check(const Deadline& deadline) const {
    return clean_->edits_showing_through(deadline);
  }

  /// Ignored files that the check itself writes are not listed as such.
  [[nodiscard]] Result<workspace::diff::Changes> changes(const Deadline& deadline) const;
  /// Makes the changes of the model's workspace those of `patch`.
  Result<> restore(const std::string& patch, const Deadline& deadline);

  /// A fingerprint of the user's tree, and an input error that names what has changed unless it is still `earlier`.
  [[nodiscard]] Result<std::string> base(const Deadline& deadline) const;
  [[nodiscard]] Result<> check_base(const std::string& earlier, const Deadline& deadline) const;

 private:
  RepoWork(std::unique_ptr<workspace::Project> project, workspace::Workspace workspace, std::string check)
      : project_(std::move(project)), workspace_(std::move(workspace)), check_(std::move(check)) {}
  [[nodiscard]] Result<CheckResult> run_check(const workspace::Workspace& place, const Deadline& deadline) const;
  Result<> fill_clean(const std::string& patch, const Deadline& deadline);

  std::unique_ptr<workspace::Project> project_;
  workspace::Workspace workspace_;
  std::optional<workspace::Workspace> clean_;  ///< Never the model's.
  std::string check_;
  Checker checker_;
  bool in_image_ = false;
  Allowances allowances_;
  Seconds check_limit_{1800};
  std::optional<CheckResult> baseline_;
  std::vector<std::string> by_products_;
  std::set<std::string> ignored_by_products_;  ///< Through `encode_path`.
};

}  // namespace smith::tasks
