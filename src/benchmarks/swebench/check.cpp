#include "benchmarks/swebench/check.h"

#include <algorithm>

#include "base/text.h"

namespace smith::swebench {
namespace {

constexpr size_t kMaxListedFailures = 200;

/// The official ids of the tests, each with the message that the log gives for its failure.
std::vector<checks::TestLog::Failure> explained(const std::vector<std::string>& ids, const checks::TestLog& log) {
  std::vector<checks::TestLog::Failure> failures;
  std::vector<std::string_view> functions;
  for (const std::string& id : ids) {
    if (failures.size() == kMaxListedFailures) break;
    // Some runners name a failure twice: in full, and by its function alone.
    const std::string_view function = function_of(id);
    const auto twin = std::ranges::find(functions, function);
    if (twin != functions.end() &&
        (id == function || failures[static_cast<size_t>(twin - functions.begin())].name == function))
      continue;
    auto told = std::ranges::find(log.failures, id, &checks::TestLog::Failure::name);
    if (told == log.failures.end()) {
      told = std::ranges::find_if(log.failures,
                                  [&](const checks::TestLog::Failure& each) { return contains(each.name, function); });
    }
    failures.push_back({std::string(first_bytes(id, 300)), told == log.failures.end() ? "" : told->detail});
    functions.push_back(function);
  }
  return failures;
}

}  // namespace

std::vector<std::string> SwebenchCheck::judge_statuses(const Statuses& statuses, checks::CheckResult& result) const {
  if (tests_.has_lists()) {
    std::vector<std::string> ids = short_of_success(tests_, tally(tests_, statuses));
    result.passed = ids.empty();
    result.ending = fmt::format("saw {} of its {} required tests fail or not run", ids.size(),
                                tests_.fail_to_pass.size() + tests_.pass_to_pass.size());
    return ids;
  }
  const Statuses& first = baseline_ ? *baseline_ : statuses;
  Comparison comparison = compare_runs(tests_, first, statuses);
  const auto count = [](const Statuses& run, auto is_such) {
    return std::ranges::count_if(run.entries(), [&](const auto& entry) { return is_such(entry.second.status); });
  };
  const bool mends = count(first, is_failure) == 0 || comparison.fixed > 0;
  result.passed = comparison.blocking.empty() && mends && count(statuses, is_pass) > 0;
  if (result.passed) {
    result.failed_before = std::move(comparison.still_failing);
    return {};
  }
  std::vector<std::string> ids =
      std::move(comparison.blocking.empty() ? comparison.still_failing : comparison.blocking);
  result.ending = ids.empty() ? "saw no failing test pass" : "saw tests fail or not run";
  return ids;
}

checks::CheckResult SwebenchCheck::judge(const workspace::Ran& ran, Seconds limit) {
  const std::string_view output = test_output_of(ran.output);
  checks::CheckResult result{.log = checks::read_test_log(output)};
  Result<Statuses> statuses = read_statuses(tests_.parser, ran.output);
  if (!ran.exit) statuses = fail(Cause::input, "it was stopped after {:.0f} s", limit.count());
  if (statuses) {
    result.log.failures = explained(judge_statuses(*statuses, result), result.log);
    if (result.passed) result.ending = "saw the required tests pass";
    for (const checks::TestLog::Failure& failure : result.log.failures) {
      if (baseline_ && is_failure(baseline_->of(failure.name))) result.failed_before.push_back(failure.name);
    }
  } else {
    result.ending = "gave no verdict: " + statuses.error().message;
  }
  if (!baseline_) baseline_ = statuses ? std::move(*statuses) : Statuses();
  return result;
}

}  // namespace smith::swebench
