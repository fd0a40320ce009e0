#include "checks/reproduction.h"

#include <algorithm>
#include <array>

#include "checks/new_names.h"

namespace smith::checks {
namespace {

using Finding = Reproduction::Finding;

constexpr Seconds kTimeToFinish{3};

/// Whether two runs have a failed test in common. If one of them names no failed test, it is enough that both failed.
bool fail_alike(const CheckResult& a, const CheckResult& b) {
  if (a.runner_passed || b.runner_passed) return false;
  const auto is_shared = [&](const TestLog::Failure& failure) { return b.log.has_failure(failure); };
  return a.log.failures.empty() || b.log.failures.empty() || std::ranges::any_of(a.log.failures, is_shared);
}

class Reproducer {
 public:
  Reproducer(CheckRunner& runner, const PatchedFiles& files, const PatchParts& parts, Seconds took, Deadline deadline)
      : runner_(runner), files_(files), parts_(parts), took_(took), deadline_(std::move(deadline)) {}

  Result<Finding> find(bool old_tests_pass) {
    const CheckResult& baseline = *runner_.baseline();
    const bool mends_baseline = !baseline.passed && old_tests_pass;
    if (parts_.code.empty() || parts_.code == parts_.tests) return Finding::no_fix;
    if (parts_.tests.empty()) return mends_baseline ? confirm_baseline() : Finding::no_test;

    result = SMITH_TRY(result_number(0, parts_.tests, "with the patch's tests and the old code"));
    if (result->runner_passed || result->log.is_unbuilt || fails_only_for_new_names(result->log, files_, parts_)) {
      if (mends_baseline) return confirm_baseline();
      return result->runner_passed ? Finding::tests_pass : Finding::unbuilt;
    }
    if (mends_baseline && fail_alike(*result, baseline)) return Finding::tests_fail;
    const CheckResult again =
        SMITH_TRY(result_number(1, parts_.tests, "so again, to see that the failure is no accident"));
    return fail_alike(*result, again) ? Finding::tests_fail : Finding::by_chance;
  }

  std::optional<CheckResult> result;

 private:
  Result<Finding> confirm_baseline() {
    const CheckResult& baseline = *runner_.baseline();
    if (fails_only_for_new_names(baseline.log, files_, parts_)) return Finding::unbuilt;
    // A build failure is not flaky, so it needs no second run.
    if (baseline.log.is_unbuilt) return Finding::check_failed;
    const CheckResult again =
        SMITH_TRY(result_number(1, {}, "without the patch, to see that its failure was no accident"));
    return fail_alike(baseline, again) ? Finding::check_failed : Finding::by_chance;
  }

  /// The first or the second result of a tree. The check is run if that result does not exist yet.
  Result<CheckResult> result_number(size_t index, const Files& tree, std::string_view occasion) {
    if (const std::vector<CheckResult>& known = runner_.results_of(tree); known.size() > index) return known[index];
    // The bug may be a hang. To tell a hang from a slow run, allow much more time than the passing run took.
    const Seconds limit =
        std::min({Seconds(30) + 5 * took_, runner_.limit(), deadline_.remaining() - kTimeToFinish / 2});
    if (limit < took_) return fail(Cause::timeout, "no time is left");
    CheckResult ran = SMITH_TRY(runner_.run(tree, occasion, limit, deadline_));
    if (ran.timed_out && limit < std::min(Seconds(5) + 3 * took_, runner_.limit()))
      return fail(Cause::timeout, "too little time was left");
    return ran;
  }

  CheckRunner& runner_;
  const PatchedFiles& files_;
  const PatchParts& parts_;
  Seconds took_;
  Deadline deadline_;
};

}  // namespace

std::optional<bool> Reproduction::reproduced() const {
  if (finding == Finding::not_run) return std::nullopt;
  return finding == Finding::tests_fail || finding == Finding::check_failed;
}

std::string Reproduction::describe() const {
  constexpr std::array kWords = {
      "reproduced: the patch's tests fail on the old code",
      "reproduced: the check failed without the patch",
      "not reproduced: nothing shows the change, since the patch's tests pass on the old code",
      "not reproduced: nothing shows a change of behaviour, since the old code only fails to build or lacks new names",
      "not reproduced: nothing shows the change, since the check passed before too and the patch adds no test",
      "not reproduced: nothing shows the change, since the patch changes only tests",
      "the check could not be tried again on the old code",
      "not reproduced: the check failed on the old code only by chance"};
  return kWords.at(static_cast<size_t>(finding));
}

Reproduction reproduce(CheckRunner& runner, const PatchedFiles& files, const PatchParts& parts, bool old_tests_pass,
                       Seconds took, const Deadline& deadline) {
  Reproducer reproducer(runner, files, parts, took, deadline.within(deadline.remaining() - kTimeToFinish / 2));
  const Finding finding = reproducer.find(old_tests_pass).value_or(Finding::not_run);
  return {finding, parts.changed_tests, std::move(reproducer.result)};
}

}  // namespace smith::checks
