#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace smith::checks {

/// The runners that name a test in the same way when it passes and when it fails.
enum class Runner { other, pytest, unittest, go, cargo, tap, node, ctest, googletest };

/// What can be read from a check's output. The program under test can forge that output. So the output can make a check
/// fail, but a pass also needs the exit code.
struct TestLog {
  struct Failure {
    std::string name;
    std::string detail;  ///< The few lines that say why. It may be empty.
    Runner runner = Runner::other;
  };

  std::vector<Failure> failures;
  /// The tests that the output names as passed, each by its `stable_name`.
  std::map<Runner, std::set<std::string>> passed;
  int64_t named_passes = 0;
  int64_t whole_files = 0;       ///< Files that `node --test` counts as one test, because they declared none.
  bool counts_packages = false;  ///< The counts are of Go packages, not of tests.
  int64_t tests_failed = 0;      ///< The sum over all summaries.
  bool mentions_doc_tests = false;
  bool stops_at_failure = false;  ///< The runner left tests out because one had failed.
  std::string summary;            ///< The runner's last line of counts, if we know its format.
  int64_t tests_run = 0;          ///< From `summary`. Skipped tests are not included.
  int64_t tests_skipped = 0;      ///< From `summary`. Expected failures are included.
  bool counts_failures = false;   ///< Whether `summary` counts failures or errors.
  int64_t summaries = 0;          ///< A check may start several runners, and a test may start one of its own.
  int64_t tests_run_in_all = 0;   ///< The sum over all summaries.
  bool is_partial = false;        ///< The runner stopped early, or could not load some tests.
  bool is_unbuilt = false;        ///< Code did not compile or load, and no test that ran has failed.
  std::string rest;               ///< The start and the end of the output, without the lines about passing tests.

  /// Whether that test failed in this run too.
  [[nodiscard]] bool has_failure(const Failure& failure) const;
};

/// Parses the output of pytest, unittest, sympy, and the runners of runner_counts.h and runner_failures.h.
TestLog read_test_log(std::string_view output);

}  // namespace smith::checks
