#pragma once

#include "checks/runner.h"

namespace smith::checks {

/// Whether the check tells the fixed code from the old.
struct Reproduction {
  enum class Finding {
    tests_fail,    ///< The patch's tests fail on the old code.
    check_failed,  ///< The check failed at the start, and fails again without the patch.
    tests_pass,    ///< The patch's tests pass on the old code too.
    unbuilt,       ///< On the old code the tests only fail to build, or for want of a name that the patch adds.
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
  std::vector<std::string> tests;     ///< The files whose tests were applied, through `encode_path`.
  std::optional<CheckResult> result;  ///< With those tests and the old code.

  /// Nothing if it is not known.
  [[nodiscard]] std::optional<bool> reproduced() const;
  /// For the user: "reproduced: the patch's tests fail without its fix".
  [[nodiscard]] std::string describe() const;
};

/// Tries the old code for a patch that has passed, in a run that `took` so long. A failure counts once it has been seen
/// twice. `old_tests_pass` says whether the patch also passes with the tests as they were.
///
/// It leaves time before `deadline`, and cannot fail.
Reproduction reproduce(CheckRunner& runner, const PatchedFiles& files, const PatchParts& parts, bool old_tests_pass,
                       Seconds took, const Deadline& deadline);

}  // namespace smith::checks
