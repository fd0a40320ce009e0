#pragma once

#include <array>
#include <set>
#include <string>

#include "agent/loop/step_result.h"
#include "agent/tactics/tuning.h"

namespace smith::agent {

/// Watches a run's progress: whether the model repeats itself, and whether to repair an answer or start afresh.
class Strategy {
 public:
  explicit Strategy(bool fresh_starts) : fresh_starts_(fresh_starts) {}

  /// Records a step, unless the step ends the turn. `was_prefilled` says that its reply began with our prefill.
  void note(const Action& action, const StepResult& result, bool was_prefilled);
  /// After the user has spoken, doing the same again may be just what they asked for.
  void forget_repeats();
  void begin_fresh_start();

  /// How many steps in a row have had the same code and result as one of the two steps before them.
  [[nodiscard]] int repeats() const { return repeats_; }
  /// Whether to tell the model that it is repeating itself. Running the tests again after each edit does not count.
  [[nodiscard]] bool going_in_circles() const { return repeated_last_ || repeats_ > 1; }
  [[nodiscard]] bool stuck() const;
  /// Why the model should start afresh, or empty if it should go on.
  [[nodiscard]] const std::string& reason_to_restart() const { return reason_to_restart_; }
  [[nodiscard]] int start() const { return progress_.number; }
  /// Only the first of a run's attempts is ever greedy, since the others would repeat it.
  [[nodiscard]] double temperature(bool is_first_attempt = true) const;

 private:
  std::string judge(const StepResult& result, bool was_prefilled);

  struct Progress {
    int number = 1;
    int most_checks_passed = -1;
    int failures = 0;
    int steps_without_candidate = 0;
    std::set<std::string> candidates;
  };

  bool fresh_starts_;
  Progress progress_;
  int fruitless_repairs_ = 0;
  std::string reason_to_restart_;
  std::array<std::string, 2> recent_;
  int repeats_ = 0;
  bool repeated_last_ = false;
};

}  // namespace smith::agent
