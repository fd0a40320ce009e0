#include "checks/verification.h"

#include <algorithm>

#include "base/first_few.h"
#include "base/text.h"
#include "checks/log_lines.h"
#include "checks/passed_tests.h"
#include "checks/stale_build.h"
#include "checks/tampering.h"

namespace smith::checks {
namespace {

using ReviewKind = ReviewReason::Kind;

std::string failure_names(const TestLog& log) {
  std::vector<std::string> names;
  for (const TestLog::Failure& failure : log.failures) names.push_back(failure.name);
  return first_few(std::move(names));
}

/// "exited with code 1 (test_a, test_b)"
std::string ending_with_names(const CheckResult& result) {
  return result.log.failures.empty() ? result.ending : fmt::format("{} ({})", result.ending, failure_names(result.log));
}

bool has_failure_beyond(const CheckResult& result, const CheckResult& other) {
  return std::ranges::any_of(result.log.failures, [&](const auto& failure) { return !other.log.has_failure(failure); });
}

/// Whether a run fails, but only in tests that also failed at the start.
bool has_only_old_failures(const CheckResult& result, const CheckResult& baseline) {
  if (result.timed_out || result.log.is_unbuilt || result.log.failures.empty() || baseline.log.failures.empty())
    return false;
  // A runner that stops at the first failure now reaches tests that it never ran on the old code.
  if (baseline.log.stops_at_failure && result.failed_before.empty() &&
      result.log.tests_run_in_all > baseline.log.tests_run_in_all) {
    return std::ranges::none_of(result.log.failures, [&](const TestLog::Failure& failure) {
      const auto passed = baseline.log.passed.find(failure.runner);
      return passed != baseline.log.passed.end() && passed->second.contains(stable_name(failure.name, failure.runner));
    });
  }
  return !has_failure_beyond(result, baseline) && result.log.tests_failed <= baseline.log.tests_failed;
}

bool runs_doc_tests(const CheckRunner& runner) {
  const auto asks_for_them = [&](const char* name) {
    return contains(workspace::read_plain(runner.project().root(), name, 1 << 20), "--doctest-");
  };
  return (runner.baseline() && runner.baseline()->log.mentions_doc_tests) || contains(runner.command(), "doctest") ||
         std::ranges::any_of(std::array{"pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini"}, asks_for_them);
}

class PatchJudge {
 public:
  PatchJudge(CheckRunner& runner, const PatchedFiles& files, const VerificationRules& rules, const Deadline& deadline)
      : runner_(runner),
        files_(files),
        rules_(rules),
        deadline_(deadline),
        baseline_(*runner.baseline()),
        parts_(split_for(runner, files)) {}

  Result<Verification> judge() && {
    found_.changed_tests = parts_.changed_tests;
    SMITH_TRY(run_whole_patch());
    SMITH_TRY(look_for_stale_build());
    // With a reason for review, the result says nothing about the patch.
    if (!found_.review.empty()) return std::move(found_);

    found_.is_rejected = !found_.result.runner_passed && !has_only_old_failures(found_.result, baseline_);
    if (!found_.is_rejected) SMITH_TRY(judge_by_old_tests());
    if (!found_.is_rejected && !found_.result.runner_passed) SMITH_TRY(judge_old_failures());
    if (found_.is_rejected) found_.review.clear();
    if (found_.is_rejected || !found_.review.empty()) return std::move(found_);

    found_.result.passed = true;
    found_.reproduction =
        reproduce(runner_, files_, parts_, with_old_tests().runner_passed, found_.result.took, deadline_);
    if (found_.reproduction->finding == Reproduction::Finding::by_chance)
      add(ReviewKind::flaky, "on the old code the check failed once, and not so the next time");
    return std::move(found_);
  }

 private:
  void add(ReviewKind kind, std::string detail) {
    if (kind != ReviewKind::tests_changed || !rules_.allows_test_changes)
      found_.review.push_back({kind, std::move(detail)});
  }

  [[nodiscard]] const CheckResult& with_old_tests() const {
    return found_.with_old_tests ? *found_.with_old_tests : found_.result;
  }

  Result<> run_whole_patch() {
    const std::vector<CheckResult>& results = runner_.results_of(files_.after);
    const bool failed_once = results.size() == 1 && !results[0].runner_passed && !results[0].timed_out;
    if (results.empty()) {
      SMITH_TRY(runner_.run(files_.after, "with the patch", runner_.limit(), deadline_));
    } else if (failed_once && rules_.is_resubmitted && !results[0].log.is_unbuilt) {
      SMITH_TRY(runner_.run(files_.after, "with the same patch again, since it was submitted again", runner_.limit(),
                            deadline_));
    }
    if (results.size() == 1 && results[0].runner_passed && rules_.repeats_pass)
      SMITH_TRY(runner_.run(files_.after, "again, to see that the pass is no accident", runner_.limit(), deadline_));
    found_.result = results.back();
    if (results.front().runner_passed != results.back().runner_passed) {
      const CheckResult& failed = results.front().runner_passed ? results.back() : results.front();
      add(ReviewKind::flaky, "with this very patch the check once passed, and once " + ending_with_names(failed));
    }
    return {};
  }

  Result<> look_for_stale_build() {
    if (only_runs_built_programs(runner_.command())) {
      add(ReviewKind::not_built, "the check builds nothing, so it ran programs that were built before the patch");
      return {};
    }
    const std::vector<std::string> sources =
        SMITH_TRY(find_unbuilt_sources(runner_, files_, parts_, found_.result, deadline_));
    if (!sources.empty())
      add(ReviewKind::not_built,
          fmt::format("the check does not build {}, so it cannot have run the change", first_few(sources)));
    return {};
  }

  /// Whether the check failed at the start only for a lack of tests: there were none, or coverage was too low.
  [[nodiscard]] bool only_lacked_tests(const CheckResult& old) const {
    const auto has_no_failed_test = [](const CheckResult& result) {
      const TestLog& log = result.log;
      return log.failures.empty() && !log.counts_failures &&
             (log.summaries > 0 || contains(to_lower(log.rest), "no test"));
    };
    return parts_.only_adds_test_files && old.ending == baseline_.ending && old.shortfall.empty() &&
           has_no_failed_test(baseline_) && has_no_failed_test(old);
  }

  Result<> judge_by_old_tests() {
    const CheckResult& result = found_.result;
    if (parts_.code != files_.after) {
      found_.with_old_tests =
          SMITH_TRY(runner_.result_of(parts_.code, "with the tests put back as they were", runner_.limit(), deadline_));
    }
    const CheckResult& old = with_old_tests();
    const bool ends_alike = old.runner_passed || (!result.runner_passed && has_only_old_failures(old, baseline_) &&
                                                  !has_failure_beyond(old, result));
    if (ends_alike && old.evades_tests) {
      // These are the original tests, so it is the patch's code that keeps them from running.
      found_.result = old;
      found_.is_rejected = true;
    } else if (!ends_alike && !only_lacked_tests(old)) {
      add(ReviewKind::tests_changed,
          fmt::format("with {} put back, the check {}", first_few(parts_.changed_tests), ending_with_names(old)));
    } else if (result.runs_fewer_tests || !old.shortfall.empty()) {
      add(ReviewKind::tests_changed, "the check " + (result.runs_fewer_tests ? result : old).shortfall);
    }
    for (std::string& line : find_tampering(files_, parts_)) add(ReviewKind::tests_changed, std::move(line));
    return {};
  }

  Result<> judge_old_failures() {
    const CheckResult& result = found_.result;
    bool mends = has_failure_beyond(baseline_, result) || result.log.tests_failed < baseline_.log.tests_failed;
    if (!mends && !parts_.tests.empty() && !parts_.code.empty()) {
      const CheckResult alone = SMITH_TRY(
          runner_.result_of(parts_.tests, "with the patch's tests and the old code", runner_.limit(), deadline_));
      mends = alone.log.is_unbuilt || has_failure_beyond(alone, result);
    }
    found_.is_rejected = !mends;
    found_.result.advice =
        "These failed at the start too, and no test shows what the patch mends. If they are not your "
        "task, add a test that fails without your change.";
    const char* how =
        result.failed_before.empty() ? "were not reached at the start, and fail" : "failed at the start, and still do";
    add(ReviewKind::old_failures, fmt::format("these {}: {}", how, failure_names(result.log)));
    return {};
  }

  CheckRunner& runner_;
  const PatchedFiles& files_;
  const VerificationRules& rules_;
  const Deadline& deadline_;
  const CheckResult& baseline_;
  PatchParts parts_;
  Verification found_;
};

}  // namespace

PatchParts split_for(const CheckRunner& runner, const PatchedFiles& files) {
  return split_patch(files, {runner.command(), runner.project().root(), runs_doc_tests(runner)});
}

Result<Verification> verify(CheckRunner& runner, const PatchedFiles& files, const VerificationRules& rules,
                            const Deadline& deadline) {
  return PatchJudge(runner, files, rules, deadline).judge();
}

}  // namespace smith::checks
