#include "tasks/repo_check.h"

#include <algorithm>
#include <csignal>

#include "base/text.h"

namespace smith::tasks {
namespace {

constexpr size_t kMaxDetailedFailures = 3;
constexpr size_t kMaxNamedFailures = 8;

/// How `log` falls short of the baseline's, or nothing.
std::string shortfall(const TestLog& log, const TestLog& first) {
  // In `a && b`, the baseline's last summary may be that of `a`.
  if (log.tests_run_in_all < first.tests_run) {
    return fmt::format("ran {} of the {} tests that it first ran", log.tests_run_in_all, first.tests_run);
  }
  // A run that gets further than the baseline meets skips that were always there.
  const bool got_further = log.summaries > first.summaries || (first.is_partial && log.tests_run > first.tests_run);
  if (first.counts_failures && !got_further && log.tests_skipped > first.tests_skipped) {
    return fmt::format("skipped {}, where it first had failures and skipped {}", log.tests_skipped,
                       first.tests_skipped);
  }
  return "";
}

/// Fails a run that exited with 0, if its log tells against it.
void doubt_pass(CheckResult& result, const std::optional<CheckResult>& baseline) {
  const std::string missing = baseline ? shortfall(result.log, baseline->log) : "";
  if (result.log.counts_failures) {
    result.passed = false;
    result.ending += ", but its summary counts failures";
  } else if (!missing.empty()) {
    result.passed = false;
    result.ending += ", but " + missing;
    result.advice =
        "A test that does not run has failed. You may add or rename tests, but skip none, and if you merge some, keep "
        "each case as a test that is counted.";
  }
}

}  // namespace

CheckResult judge_check(const workspace::Ran& ran, Seconds limit, const std::optional<CheckResult>& baseline) {
  CheckResult result{.passed = ran.exit && ran.exit->ok(), .log = read_test_log(ran.output), .timed_out = !ran.exit};
  result.ending = ran.exit ? ran.exit->describe() : fmt::format("was stopped after {:.0f} s", limit.count());
  if (ran.exit && ran.exit->code == 128 + SIGPIPE) result.ending += ", as a pipe closed before its writer had finished";
  if (result.passed) doubt_pass(result, baseline);
  if (result.passed) result.log.failures.clear();
  if (!baseline) return result;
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
  if (!result.advice.empty()) text += "\n" + result.advice;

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
