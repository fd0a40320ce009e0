#pragma once

#include <functional>
#include <map>

#include "checks/check_result.h"
#include "checks/patch_parts.h"

namespace smith::checks {

/// Gets lines for the user that should not wait for the run's end. A line that ends with a carriage return is
/// unfinished: it will come again, so only a terminal should show it, until the next.
using Tell = std::function<void(std::string_view line)>;

/// Turns a command's output into indented lines for `tell`. Of a flood it passes one line a second. A call with
/// no bytes marks the end of the output.
std::function<void(std::string_view bytes)> show_output(Tell tell);

/// Runs a check on clean trees, in a workspace that the model cannot reach, and remembers each tree's results. A tree
/// is given as the files in which it differs from the original. This class is not thread-safe.
class CheckRunner {
 public:
  /// `project` must outlive it. `command` may be empty, and then nothing can be run.
  CheckRunner(workspace::Project& project, std::string command, Tell tell)
      : project_(project), command_(std::move(command)), tell_(std::move(tell)) {}

  [[nodiscard]] const workspace::Project& project() const { return project_; }
  [[nodiscard]] const std::string& command() const { return command_; }
  [[nodiscard]] const std::optional<CheckResult>& baseline() const { return baseline_; }
  /// How long one run may take.
  [[nodiscard]] Seconds limit() const { return limit_; }
  void set_limit(Seconds limit) { limit_ = limit; }
  /// Sets the result of the original tree. Later results are compared with it.
  void set_baseline(CheckResult result);
  void set_command(std::string command) { command_ = std::move(command); }
  /// Forgets the baseline too.
  void forget_results();

  /// Installs a tree's dependencies in the clean workspace that holds it.
  using Install = std::function<Result<>(const workspace::Workspace& clean, const Files& tree, const Deadline&)>;
  /// From now on, `install` runs before the check of each tree but the original. Their results count only while
  /// `version` stays the same.
  void install_by(Install install, int64_t version) {
    install_ = std::move(install);
    install_version_ = version;
  }
  /// Takes the baseline again after `install`, which from now on runs for the original tree too. It does so once for
  /// each version.
  Result<> retake_baseline(const Deadline& deadline);

  /// A clean workspace with `patch` applied. A patch that does not apply is an input error.
  Result<workspace::Workspace*> workspace_with(const std::string& patch, const Deadline& deadline);
  /// Applies the patch, and reads its files before and after. A file that the set-up had already changed in the same
  /// way is left out.
  Result<PatchedFiles> read_patched(const workspace::diff::Changes& changes, const Deadline& deadline);

  /// Runs the check in any workspace, and shows its output under a line that ends with `occasion`.
  Result<workspace::Ran> run_in(const workspace::Workspace& place, std::string_view occasion, Seconds limit,
                                const Deadline& deadline, bool shows_output = true) const;
  /// The latest result of a tree. The check runs only if there is none.
  Result<CheckResult> result_of(const Files& tree, std::string_view occasion, Seconds limit, const Deadline& deadline);
  /// Runs the check on a tree, whether or not it has a result.
  Result<CheckResult> run(const Files& tree, std::string_view occasion, Seconds limit, const Deadline& deadline);
  /// The results of a tree so far, oldest first.
  const std::vector<CheckResult>& results_of(const Files& tree);

 private:
  [[nodiscard]] std::string key_of(const Files& tree) const;

  workspace::Project& project_;
  std::string command_;
  Tell tell_;
  Install install_;
  int64_t install_version_ = 0;
  std::optional<int64_t> baseline_version_;  ///< Set if the baseline was taken after an install.
  Seconds limit_{1800};
  std::optional<CheckResult> baseline_;
  std::optional<workspace::Workspace> clean_;
  /// The digest of the tree in `clean_`, if no command has run there since it was written.
  std::optional<std::string> unused_tree_;
  std::map<std::string, std::vector<CheckResult>> results_;  ///< By `key_of`.
};

}  // namespace smith::checks
