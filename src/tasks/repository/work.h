#pragma once

#include <functional>
#include <memory>
#include <set>

#include "checks/hints.h"
#include "checks/runner.h"

namespace smith::tasks {

/// A project, the workspace that the model changes, and the check that judges the changes. One thread uses it.
class RepoWork {
 public:
  /// Judges a clean workspace, which it may change at will, in `limit` or less.
  using Checker =
      std::function<Result<checks::CheckResult>(const workspace::Workspace& clean, Seconds limit, const Deadline&)>;

  /// `check` is a shell command, or empty. `tell` gets its output as it runs.
  static Result<std::unique_ptr<RepoWork>> open(workspace::Options options, std::string check, checks::Tell tell,
                                                const Deadline& deadline);

  /// Puts `checker` in the place of the shell command, which is then only the check's name.
  void check_by(Checker checker) { checker_ = std::move(checker); }
  [[nodiscard]] bool checks_by_command() const { return !check().empty() && !checker_; }
  /// Whether the tree is an image's, and not the user's.
  [[nodiscard]] bool in_image() const { return in_image_; }

  [[nodiscard]] workspace::Project& project() { return *project_; }
  [[nodiscard]] workspace::Workspace& workspace() { return workspace_; }
  [[nodiscard]] const workspace::Project& project() const { return *project_; }
  [[nodiscard]] const workspace::Workspace& workspace() const { return workspace_; }
  [[nodiscard]] const std::string& check() const { return runner_.command(); }
  [[nodiscard]] const std::optional<checks::CheckResult>& baseline() const { return runner_.baseline(); }
  [[nodiscard]] checks::CheckRunner& runner() { return runner_; }
  /// The flags that might let the first run of the check pass.
  [[nodiscard]] const std::vector<checks::Hint>& hints() const { return hints_; }
  [[nodiscard]] const checks::Allowances& allowances() const { return allowances_; }

  /// Runs the check on the untouched tree, in a workspace of its own. Later results are compared with this one, and
  /// the files that it creates are known as the check's by-products, which stay out of the patch. A command that
  /// cannot start is an input error.
  Result<> take_baseline(const Deadline& deadline);
  /// Runs the check on the changes so far: a command in the model's workspace, and a `Checker` on a clean one.
  Result<checks::CheckResult> check_workspace(const Deadline& deadline);
  /// Whether the command's latest failure in the model's workspace was on `patch`.
  [[nodiscard]] bool failed_in_workspace(const std::string& patch) const { return failed_patch_ == patch; }
  /// Runs the `Checker` on a clean workspace with only `patch` applied. A patch that does not apply is an input error.
  Result<checks::CheckResult> check_patch(const std::string& patch, const Deadline& deadline);
  /// The files of a patch for the user's own tree. With no check and no link, only their paths are filled in.
  Result<checks::PatchedFiles> read_patched(const workspace::diff::Changes& changes, const Deadline& deadline);

  /// Ignored files that the check itself writes are not listed as such.
  [[nodiscard]] Result<workspace::diff::Changes> changes(const Deadline& deadline) const;
  /// Makes the changes of the model's workspace those of `patch`.
  Result<> restore(const std::string& patch, const Deadline& deadline);

  /// A fingerprint of the user's tree.
  [[nodiscard]] Result<std::string> base(const Deadline& deadline) const;
  /// A sentence about what has changed since `base` gave `earlier`, or nothing if nothing has. It is an input error,
  /// which names them, if files of the saved `patch` have. The model's workspace must be fresh.
  [[nodiscard]] Result<std::string> check_base(const std::string& earlier, const std::string& patch,
                                               const Deadline& deadline) const;

 private:
  RepoWork(std::unique_ptr<workspace::Project> project, workspace::Workspace workspace, std::string check,
           checks::Tell tell)
      : project_(std::move(project)),
        workspace_(std::move(workspace)),
        runner_(*project_, std::move(check), std::move(tell)) {}
  Result<checks::CheckResult> run_first_check(const workspace::Workspace& clean, const Deadline& deadline);

  std::unique_ptr<workspace::Project> project_;
  workspace::Workspace workspace_;
  checks::CheckRunner runner_;
  Checker checker_;
  bool in_image_ = false;
  checks::Allowances allowances_;
  std::vector<checks::Hint> hints_;
  std::optional<std::string> failed_patch_;
  std::vector<std::string> by_products_;
  std::set<std::string> ignored_by_products_;  ///< Through `encode_path`.
};

}  // namespace smith::tasks
