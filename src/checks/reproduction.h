#pragma once

#include "checks/runner.h"

namespace smith::checks {

/// Whether the bug was reproduced: whether the check fails on the old code and passes on the fixed code.
struct Reproduction {
  enum class Finding {
    tests_fail,    ///< The patch's tests fail on the old code.
    check_failed,  ///< The check failed at the start, and fails again without the patch.
    tests_pass,    ///< The patch's tests pass on the old code too.
    unbuilt,       ///< On the old code the tests only fail to build, or miss a name that the patch adds.
    no_test,       ///< The check passed at the start, and the patch adds no test.
    no_fix,        ///< The patch changes only tests.
    not_run,       ///< There was no time, or the machine failed.
    by_chance,     ///< The failure on the old code did not happen a second time.
  };
  friend constexpr auto names_of(Finding /*finding*/) {
    return schema::names("tests_fail", "check_failed", "tests_pass", "unbuilt", "no_test", "no_fix", "not_run",
                         "by_chance");
  }

  Finding finding = Finding::not_run;
  std::vector<std::string> tests;     ///< The files whose tests were applied, encoded by `encode_path`.
  std::optional<CheckResult> result;  ///< The check's result with those tests and the old code.

  /// Whether the bug was reproduced, or nothing if that is not known.
  [[nodiscard]] std::optional<bool> reproduced() const;
  /// For the user: "reproduced: the patch's tests fail on the old code".
  [[nodiscard]] std::string describe() const;
};

/// Runs the check on the old code, for a patch that has passed it. `took` is how long the passing run took. A failure
/// counts only once it has been seen twice. `old_tests_pass` says whether the patch also passes with the original
/// tests. This returns some time before `deadline`. If the check cannot be run, the finding is `not_run`.
Reproduction reproduce(CheckRunner& runner, const PatchedFiles& files, const PatchParts& parts, bool old_tests_pass,
                       Seconds took, const Deadline& deadline);

}  // namespace smith::checks
