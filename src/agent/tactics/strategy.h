#pragma once

#include <array>
#include <set>
#include <string>

#include "agent/loop/step_result.h"
#include "agent/tactics/tuning.h"

namespace smith::agent {

/// Watches a run's progress: whether the model repeats itself, and whether to repair an answer or start a fresh
/// attempt.
class Strategy {
 public:
  explicit Strategy(bool fresh_attempts) : fresh_attempts_(fresh_attempts) {}

  /// Records a step, unless the step ends the turn. `was_prefilled` says that its reply began with our prefill.
  void note(const Action& action, const StepResult& result, bool was_prefilled);
  /// After the user has spoken, doing the same again may be just what they asked for.
  void forget_repeats();
  void begin_fresh_attempt();

  /// How many steps in a row have had the same code and result as one of the two steps before them.
  [[nodiscard]] int repeats() const { return repeats_; }
  /// Whether to tell the model that it is repeating itself. Running the tests again after each edit does not count.
  [[nodiscard]] bool going_in_circles() const { return repeated_last_ || repeats_ > 1; }
  [[nodiscard]] bool stuck() const;
  /// Why the attempt should be given up, or empty if it should go on.
  [[nodiscard]] const std::string& reason_to_restart() const { return reason_to_restart_; }
  [[nodiscard]] int attempt() const { return attempt_.number; }
  [[nodiscard]] double temperature() const;

 private:
  std::string judge(const StepResult& result, const tuning::Repairs& repairs);

  struct Progress {
    int number = 1;
    int most_checks_passed = -1;
    int failures = 0;
    int steps_without_candidate = 0;
    std::set<std::string> candidates;
  };

  bool fresh_attempts_;
  Progress attempt_;
  int fruitless_repairs_ = 0;
  std::string reason_to_restart_;
  std::array<std::string, 2> recent_;
  int repeats_ = 0;
  bool repeated_last_ = false;
};

}  // namespace smith::agent
