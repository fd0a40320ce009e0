#include "checks/check_result.h"

#include <algorithm>
#include <csignal>

#include "base/first_few.h"
#include "base/text.h"
#include "checks/passed_tests.h"
#include "checks/runner_failures.h"

namespace smith::checks {
namespace {

constexpr size_t kMaxDetailedFailures = 3;
constexpr size_t kMaxNamedFailures = 8;

/// The number of tests to compare with the baseline. If the baseline counted tests and this run counts only packages,
/// it has run no test.
int64_t tests_in(const TestLog& log, const TestLog& first) {
  if (log.counts_packages && !first.counts_packages && first.tests_run > 0) return 0;
  return log.tests_run_in_all - log.whole_files;
}

/// How many tests a later run must run, at the least.
int64_t tests_required(const CheckResult& baseline) {
  // The output of a failed test may hold the summary of a runner that this test started.
  return (baseline.runner_passed ? baseline.log.tests_run_in_all : baseline.log.tests_run) - baseline.log.whole_files;
}

/// The tests that failed at the start, and that have no result now although the runner names each test that passes.
std::vector<std::string> unseen_tests(const TestLog& log, const TestLog& first) {
  std::vector<std::string> unseen;
  if (log.named_passes < log.tests_run_in_all - log.tests_failed) return unseen;
  for (const TestLog::Failure& failure : first.failures) {
    const auto passed = log.passed.find(failure.runner);
    if (passed == log.passed.end() || names_a_file(failure.name)) continue;
    const std::string name = stable_name(failure.name, failure.runner);
    const auto is_same = [&](const TestLog::Failure& each) { return stable_name(each.name, each.runner) == name; };
    if (!passed->second.contains(name) && std::ranges::none_of(log.failures, is_same)) unseen.push_back(failure.name);
  }
  return unseen;
}

void find_shortfall(CheckResult& result, const CheckResult& baseline) {
  const TestLog& log = result.log;
  const TestLog& first = baseline.log;
  const int64_t run = tests_in(log, first);
  const int64_t required = tests_required(baseline);
  // A run that gets further than the baseline reaches tests that were always skipped.
  const bool got_further = log.summaries > first.summaries || (first.is_partial && log.tests_run > first.tests_run);
  const bool skips_more = first.counts_failures && !got_further && log.tests_skipped > first.tests_skipped;
  const std::vector<std::string> unseen = unseen_tests(log, first);
  result.runs_fewer_tests = run < required;
  result.evades_tests = (run == 0 && required > 0) || skips_more || (!unseen.empty() && run < required);
  if (run < required) {
    result.shortfall = fmt::format("ran {} of the {} tests that it first ran", run, required);
  } else if (!unseen.empty()) {
    result.shortfall = "gave no result for what failed at the start: " + first_few(unseen);
  } else if (skips_more) {
    result.shortfall =
        fmt::format("skipped {}, where it first had failures and skipped {}", log.tests_skipped, first.tests_skipped);
  }
}

}  // namespace

CheckResult judge_check(const workspace::Ran& ran, Seconds limit, const std::optional<CheckResult>& baseline) {
  CheckResult result{.log = read_test_log(ran.output), .timed_out = !ran.exit};
  result.ending = ran.exit ? ran.exit->describe() : fmt::format("was stopped after {:.0f} s", limit.count());
  if (ran.exit && ran.exit->code == 128 + SIGPIPE) result.ending += ", as a pipe closed before its writer had finished";
  const bool exited_well = ran.exit && ran.exit->ok();
  result.runner_passed = exited_well && !result.log.counts_failures;
  if (result.runner_passed) result.log.failures.clear();
  if (baseline) find_shortfall(result, *baseline);
  result.passed = result.runner_passed && result.shortfall.empty();
  if (exited_well && !result.runner_passed) result.ending += ", but its summary counts failures";
  if (result.runner_passed && !result.passed) {
    result.ending += ", but " + result.shortfall;
    result.advice = "A test that does not run has not passed.";
  }
  for (const TestLog::Failure& failure : result.log.failures) {
    if (baseline && baseline->log.has_failure(failure)) result.failed_before.push_back(failure.name);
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

}  // namespace smith::checks
