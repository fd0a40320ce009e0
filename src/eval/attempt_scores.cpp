#include "eval/attempt_scores.h"

#include <algorithm>

namespace smith::eval {

std::optional<AttemptScores> score_attempts(std::span<const TaskResult> results) {
  AttemptScores scores;
  for (const TaskResult& result : results) {
    const std::vector<GradedAttempt>& attempts = result.attempts;
    if (!result.graded() || attempts.empty()) continue;
    const GradedAttempt chosen{.stop_reason = result.stop_reason, .passed = result.status == Status::passed};
    const auto add = [&](PickScore& score, std::vector<GradedAttempt>::const_iterator found) {
      const GradedAttempt& pick = found == attempts.end() ? chosen : *found;
      score.passed += pick.passed ? 1 : 0;
      score.claimed += pick.is_claimed() ? 1 : 0;
      score.false_claims += pick.is_claimed() && !pick.passed ? 1 : 0;
    };
    ++scores.graded;
    add(scores.first, attempts.begin());
    add(scores.first_solved, std::ranges::find_if(attempts, &GradedAttempt::is_claimed));
    add(scores.chosen, attempts.end());
    add(scores.best, chosen.passed ? attempts.end() : std::ranges::find_if(attempts, &GradedAttempt::passed));
  }
  return scores.graded == 0 ? std::nullopt : std::optional(scores);
}

}  // namespace smith::eval
