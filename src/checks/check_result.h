#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checks/test_log.h"
#include "workspace/view/workspace.h"

namespace smith::checks {

/// The result of one run of the check.
struct CheckResult {
  bool passed = false;
  std::string ending;  ///< "exited with code 1", "was stopped after 60 s"
  std::string advice;  ///< Advice for the model, when the failures do not say what is wrong.
  TestLog log;
  bool timed_out = false;
  std::vector<std::string> failed_before;  ///< The failed tests that also failed in the baseline.
  /// The check exited with 0 and counts no failure. It may still have left tests out.
  bool runner_passed = false;
  std::string shortfall;  ///< How it did less than the baseline: "ran 3 of the 4 tests that it first ran".
  bool runs_fewer_tests = false;
  /// The check ran no test at all, or a test that failed in the baseline was skipped or did not run.
  bool evades_tests = false;
  Seconds took{0};
};

/// A check passes if it exits with 0, unless its summary counts failures, it ran fewer tests than the baseline, or a
/// test that failed in the baseline is not seen to pass. Tests are compared by name if the runner names every test that
/// passes, and otherwise by their counts.
CheckResult judge_check(const workspace::Ran& ran, Seconds limit, const std::optional<CheckResult>& baseline);

/// Describes a result to the model: the verdict, then the failures, new ones first. It is under about 4,000 bytes.
std::string describe_check(const CheckResult& result);

}  // namespace smith::checks
