#pragma once

#include "benchmarks/swebench/official/verdict.h"
#include "checks/check_result.h"

namespace smith::swebench {

/// Judges the runs of a task file's script by their logs. The first run must be that of the untouched tree.
///
/// With test lists, a run passes if every listed test succeeds. With none, it must mend a failure of the first run if
/// that had one, break nothing, and pass every test that the test patch adds or changes.
class SwebenchCheck {
 public:
  explicit SwebenchCheck(Tests tests) : tests_(std::move(tests)) {}

  [[nodiscard]] const Tests& tests() const { return tests_; }
  checks::CheckResult judge(const workspace::Ran& ran, Seconds limit);

 private:
  /// Returns the ids of the tests that keep the run from passing.
  std::vector<std::string> judge_statuses(const Statuses& statuses, checks::CheckResult& result) const;

  Tests tests_;
  std::optional<Statuses> baseline_;
};

}  // namespace smith::swebench
