#pragma once

#include <functional>
#include <memory>
#include <set>

#include "checks/hints.h"
#include "checks/runner.h"

namespace smith::tasks {

/// What the attempts on a repository share: the project after its set-up, the check, and the result of its first run.
/// One thread uses it at a time, so attempts that run side by side each get a copy.
class PreparedRepo {
 public:
  /// Judges a clean workspace, which it may change at will, in `limit` or less.
  using Checker =
      std::function<Result<checks::CheckResult>(const workspace::Workspace& clean, Seconds limit, const Deadline&)>;

  /// `check` is a shell command, or empty. `tell` gets its output as it runs.
  static Result<std::unique_ptr<PreparedRepo>> open(workspace::Options options, std::string check, checks::Tell tell,
                                                    const Deadline& deadline);

  /// It shares the project, knows the first run of the check, and runs later ones silently, in a workspace of its own.
  [[nodiscard]] std::unique_ptr<PreparedRepo> copy_for_attempt() const;

  /// Gives the shell command that runs the tests in some files, or nothing if it knows none.
  using TestCommand = std::function<std::string(const std::vector<std::string>& paths)>;
  void run_tests_by(TestCommand command) { test_command_ = std::move(command); }
  /// That command, or else the check, or else the project's usual one. It may be empty.
  [[nodiscard]] std::string command_for_tests(const std::vector<std::string>& paths) const;

  /// Puts `checker` in the place of the shell command, which is then only the check's name.
  void check_by(Checker checker) { checker_ = std::move(checker); }
  [[nodiscard]] bool checks_by_command() const { return !check().empty() && !checker_; }
  [[nodiscard]] bool has_checker() const { return checker_ != nullptr; }
  /// Whether the tree is an image's, and not the user's.
  [[nodiscard]] bool in_image() const { return in_image_; }

  [[nodiscard]] workspace::Project& project() { return *project_; }
  [[nodiscard]] const workspace::Project& project() const { return *project_; }
  [[nodiscard]] const std::string& check() const { return runner_.command(); }
  [[nodiscard]] const std::optional<checks::CheckResult>& baseline() const { return runner_.baseline(); }
  [[nodiscard]] checks::CheckRunner& runner() { return runner_; }
  /// The flags that might let the first run of the check pass.
  [[nodiscard]] const std::vector<checks::Hint>& hints() const { return hints_; }
  [[nodiscard]] const checks::Allowances& allowances() const { return allowances_; }
  void allow_installs() { allowances_.may_install = true; }

  /// A workspace for an attempt.
  Result<workspace::Workspace> new_workspace(const Deadline& deadline);
  /// The one that the first attempt will get. Until then, it serves to look at the tree.
  [[nodiscard]] const workspace::Workspace& first_workspace() const { return *first_workspace_; }

  /// Runs the check on the untouched tree, in a workspace of its own. Later results are compared with this one, and
  /// the files that it creates are known as the check's by-products, which stay out of the patch. A command that
  /// cannot start is an input error.
  Result<> take_baseline(const Deadline& deadline);
  /// Forgets every result of the check, as when the tree has changed. Its by-products stay out of the patch.
  void forget_baseline();
  void set_check(std::string command);
  /// Runs the `Checker` on a clean workspace with only `patch` applied. A patch that does not apply is an input error.
  Result<checks::CheckResult> check_patch(const std::string& patch, const Deadline& deadline);
  /// The files of a patch for the user's own tree. With no check and no link, only their paths are filled in.
  Result<checks::PatchedFiles> read_patched(const workspace::diff::Changes& changes, const Deadline& deadline);

  /// Ignored files that the check itself writes are not listed as such.
  [[nodiscard]] Result<workspace::diff::Changes> changes_in(const workspace::Workspace& place,
                                                            const Deadline& deadline) const;
  /// The files that the check's first run created.
  [[nodiscard]] const std::vector<std::string>& by_products() const { return by_products_; }

 private:
  PreparedRepo(std::shared_ptr<workspace::Project> project, std::optional<workspace::Workspace> workspace,
               std::string check, checks::Tell tell)
      : project_(std::move(project)),
        first_workspace_(std::move(workspace)),
        runner_(*project_, std::move(check), std::move(tell)) {}
  Result<checks::CheckResult> run_first_check(const workspace::Workspace& clean, const Deadline& deadline);

  std::shared_ptr<workspace::Project> project_;
  std::optional<workspace::Workspace> first_workspace_;
  checks::CheckRunner runner_;
  Checker checker_;
  TestCommand test_command_;
  bool in_image_ = false;
  checks::Allowances allowances_;
  std::vector<checks::Hint> hints_;
  std::vector<std::string> by_products_;
  std::set<std::string> ignored_by_products_;  ///< Through `encode_path`.
};

}  // namespace smith::tasks
