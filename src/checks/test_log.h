#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace smith::checks {

/// The runners that name a test in the same way when it passes and when it fails.
enum class Runner { other, pytest, unittest, go, cargo, tap, node, ctest, googletest };

/// What can be told from a check's output. A program under test can forge it, so it can make a check fail, but only the
/// exit code makes one pass.
struct TestLog {
  struct Failure {
    std::string name;
    std::string detail;  ///< The few lines that say why. It may be empty.
    Runner runner = Runner::other;
  };

  std::vector<Failure> failures;
  std::map<Runner, std::set<std::string>> passed;  ///< The tests that it names as passed, through `stable_name`.
  int64_t named_passes = 0;
  int64_t whole_files = 0;       ///< Files that `node --test` counts as one test, because they declared none.
  bool counts_packages = false;  ///< The counts are Go's of packages, and not of tests.
  int64_t tests_failed = 0;      ///< By all of the summaries.
  bool mentions_doc_tests = false;
  bool stops_at_failure = false;  ///< The runner left tests out because one had failed.
  std::string summary;            ///< The runner's own last line of counts, if it is one that we know.
  int64_t tests_run = 0;          ///< By that line. Skipped tests do not count.
  int64_t tests_skipped = 0;      ///< By that line. Expected failures count.
  bool counts_failures = false;   ///< Whether that line has failures or errors.
  int64_t summaries = 0;          ///< A check may start several runners, and a test may start one of its own.
  int64_t tests_run_in_all = 0;   ///< By all of their summaries.
  bool is_partial = false;        ///< The runner stopped early, or could not load some tests.
  bool is_unbuilt = false;        ///< Code did not compile or load, and no test that ran has failed.
  std::string rest;               ///< The head and the tail of the output, less the lines about passing tests.

  /// Whether that test failed in this run too.
  [[nodiscard]] bool has_failure(const Failure& failure) const;
};

/// Knows pytest, unittest and sympy, and the runners of runner_counts.h and runner_failures.h.
TestLog read_test_log(std::string_view output);

}  // namespace smith::checks
