#include "tasks/repo_check.h"

#include <algorithm>

#include "base/text.h"

namespace smith::tasks {
namespace {

constexpr size_t kMaxDetailedFailures = 3;
constexpr size_t kMaxNamedFailures = 8;

}  // namespace

CheckResult judge_check(const workspace::Ran& ran, Seconds limit, const std::optional<CheckResult>& baseline) {
  CheckResult result{.passed = ran.exit && ran.exit->ok(), .log = read_test_log(ran.output)};
  result.ending = ran.exit ? ran.exit->describe() : fmt::format("was stopped after {:.0f} s", limit.count());
  if (result.passed) result.log.failures.clear();
  if (!baseline) return result;
  if (result.passed && baseline->log.tests_run > 0 && result.log.tests_run <= 0) {
    result.passed = false;
    result.ending += fmt::format(", but ran no test, where it first ran {}", baseline->log.tests_run);
  }
  for (const TestLog::Failure& failure : result.log.failures) {
    if (std::ranges::count(baseline->log.failures, failure.name, &TestLog::Failure::name) > 0) {
      result.failed_before.push_back(failure.name);
    }
  }
  return result;
}

std::string describe_check(const CheckResult& result) {
  const std::string counts = result.log.summary.empty() ? "" : " " + result.log.summary;
  if (result.passed) return "PASSED." + counts;
  std::string text = fmt::format("FAILED: the check {}.{}", result.ending, counts);

  std::vector<TestLog::Failure> failures = result.log.failures;
  const auto is_new = [&](const TestLog::Failure& each) {
    return std::ranges::count(result.failed_before, each.name) == 0;
  };
  std::ranges::stable_partition(failures, is_new);
  std::vector<std::string> details;
  for (size_t at = 0; at < std::min(failures.size(), kMaxNamedFailures); ++at) {
    const TestLog::Failure& failure = failures[at];
    text += fmt::format("\n* {}{}", failure.name, is_new(failure) ? "" : " (failed at the start too)");
    if (failure.detail.empty() || details.size() == kMaxDetailedFailures) continue;
    if (std::ranges::count(details, failure.detail) == 0) text += "\n" + details.emplace_back(failure.detail);
  }
  if (failures.size() > kMaxNamedFailures) text += fmt::format("\n* and {} more", failures.size() - kMaxNamedFailures);
  if (details.empty() && !result.log.rest.empty()) text += "\n" + result.log.rest;
  return text;
}

}  // namespace smith::tasks
