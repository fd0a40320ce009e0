#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tasks/repo_log.h"
#include "workspace/workspace.h"

namespace smith::tasks {

/// The judgement of one run of the check.
struct CheckResult {
  bool passed = false;
  std::string ending;  ///< "exited with code 1", "was stopped after 60 s"
  std::string advice;  ///< For a model, where the failures do not say what is wrong.
  TestLog log;
  std::vector<std::string> hints;  ///< For the user: the flags that might let it pass.
  bool timed_out = false;
  std::vector<std::string> failed_before;  ///< Those of its failures that the baseline had too.
};

/// A check passes if it exits with 0, unless its own summary counts failures, it ran fewer tests than the baseline, or
/// it skipped more where the baseline had failures. Tests are counted, not named, so they may be added and renamed.
CheckResult judge_check(const workspace::Ran& ran, Seconds limit, const std::optional<CheckResult>& baseline);

/// For a model: the verdict, then the failures, the new ones first. It stays under about 4,000 bytes.
std::string describe_check(const CheckResult& result);

}  // namespace smith::tasks
