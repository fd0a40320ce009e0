#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checks/test_log.h"
#include "workspace/view/workspace.h"

namespace smith::checks {

/// The judgement of one run of the check.
struct CheckResult {
  bool passed = false;
  std::string ending;  ///< "exited with code 1", "was stopped after 60 s"
  std::string advice;  ///< For a model, where the failures do not say what is wrong.
  TestLog log;
  bool timed_out = false;
  std::vector<std::string> failed_before;  ///< Those of its failures that the baseline had too.
  bool runner_passed = false;              ///< It exited with 0 and counts no failure, whatever it left out.
  std::string shortfall;  ///< How it did less than the baseline: "ran 3 of the 4 tests that it first ran".
  bool runs_fewer_tests = false;
  /// It ran no test at all, or a test that failed at the start was skipped or did not run.
  bool evades_tests = false;
  Seconds took{0};
};

/// A check passes if it exits with 0, unless its own summary counts failures, it ran fewer tests than the baseline, or
/// a test that failed in the baseline is not seen to pass. That goes by name where the runner names all that pass, and
/// otherwise by the counts.
CheckResult judge_check(const workspace::Ran& ran, Seconds limit, const std::optional<CheckResult>& baseline);

/// For a model: the verdict, then the failures, the new ones first. It stays under about 4,000 bytes.
std::string describe_check(const CheckResult& result);

}  // namespace smith::checks
