#pragma once

#include "tasks/repo_work.h"

namespace smith::tasks {

/// Whether the check tells the fixed code from the old.
struct Reproduction {
  enum class Finding {
    tests_fail,    ///< The patch's tests fail on the old code.
    check_failed,  ///< The check failed at the start, and the patch's tests, if any, do not make it pass.
    tests_pass,    ///< The patch's tests pass on the old code too.
    unbuilt,       ///< They do not compile or load with the old code, which any test of a new name does.
    no_test,       ///< The check passed at the start, and the patch adds no test.
    no_fix,        ///< The patch changes only tests.
    not_run,       ///< There was no time, or the machine failed.
  };
  friend constexpr auto names_of(Finding /*finding*/) {
    return schema::names("tests_fail", "check_failed", "tests_pass", "unbuilt", "no_test", "no_fix", "not_run");
  }

  Finding finding = Finding::not_run;
  std::vector<std::string> tests;  ///< The files whose tests were applied, through `encode_path`.
  std::optional<CheckResult> result;

  /// Nothing if it is not known.
  [[nodiscard]] std::optional<bool> reproduced() const;
  /// For the user: "reproduced: its tests fail without its fix".
  [[nodiscard]] std::string describe() const;
};

/// Runs the check with only the tests of `changes`, whose verification `took` so long. It leaves time before
/// `deadline`, and cannot fail, since the patch is verified whatever happens here.
Reproduction reproduce(RepoWork& work, const workspace::diff::Changes& changes, Seconds took, const Deadline& deadline);

}  // namespace smith::tasks
