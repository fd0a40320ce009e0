#include "agent/tactics/strategy.h"

#include <algorithm>
#include <utility>

namespace smith::agent {

namespace {

/// A small model that copies its own code often doubles a space.
std::string with_single_spaces(std::string text) {
  const auto repeats = std::ranges::unique(text, [](char left, char right) { return left == ' ' && right == ' '; });
  text.erase(repeats.begin(), repeats.end());
  return text;
}

}  // namespace

void Strategy::note(const Action& action, const StepResult& result, bool was_prefilled) {
  if (result.ends_task()) return;
  std::string step = action.code + '\0' + result.describe(action);
  repeated_last_ = step == recent_[0];
  repeats_ = repeated_last_ || step == recent_[1] ? repeats_ + 1 : 0;
  recent_[1] = std::exchange(recent_[0], std::move(step));
  if (fresh_starts_) reason_to_restart_ = judge(result, was_prefilled);
}

void Strategy::forget_repeats() {
  recent_ = {};
  repeats_ = 0;
  repeated_last_ = false;
}

std::string Strategy::judge(const StepResult& result, bool was_prefilled) {
  const std::optional<Verdict>& verdict = result.verdict;
  if (!verdict && result.execution.end == StepEnd::completed) {
    const bool idle = ++progress_.steps_without_candidate >= tuning::kStepsWithoutCandidate || repeated_last_;
    return idle ? "no answer was put forward" : "";
  }
  // The small models that get a prefill hardly ever mend an answer, and another prefill leads to another answer.
  if (was_prefilled) return "a new answer is likelier to pass than a repair";
  progress_.steps_without_candidate = 0;
  const bool repair = progress_.failures++ > 0;
  const bool same = verdict && !progress_.candidates.insert(with_single_spaces(verdict->answer)).second;
  const int passed = verdict ? verdict->checks_passed : -1;
  const bool progress = passed > progress_.most_checks_passed;
  progress_.most_checks_passed = std::max(progress_.most_checks_passed, passed);

  if (!repair) return fruitless_repairs_ >= tuning::kFruitlessRepairs ? "repairs have not helped so far" : "";
  if (progress) return "";
  fruitless_repairs_ += same ? tuning::kFruitlessRepairs : 1;
  return same ? "the repair changed nothing" : "the repair made no progress";
}

void Strategy::begin_fresh_start() {
  progress_ = {.number = progress_.number + 1};
  reason_to_restart_.clear();
}

bool Strategy::stuck() const {
  return repeats_ >= (fresh_starts_ ? tuning::kStuckRepeatsWithFreshStarts : tuning::kStuckRepeats);
}

double Strategy::temperature(bool is_first_attempt) const {
  if (repeats_ > 1) return tuning::kRepeatTemperature;
  const bool is_greedy = is_first_attempt && progress_.number == 1 && !going_in_circles();
  return is_greedy ? tuning::kFirstTemperature : tuning::kLaterTemperature;
}

}  // namespace smith::agent
