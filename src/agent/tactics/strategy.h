#pragma once

#include <array>
#include <set>
#include <string>

#include "agent/loop/step_result.h"
#include "agent/tactics/tuning.h"

namespace smith::agent {

/// Judges a run by its own progress: whether it repeats itself, and whether to repair or to start afresh.
class Strategy {
 public:
  explicit Strategy(bool fresh_attempts) : fresh_attempts_(fresh_attempts) {}

  /// Takes note of a step, unless that ends the turn. `was_prefilled` is for a reply that we began.
  void note(const Action& action, const StepResult& result, bool was_prefilled);
  /// After the user has spoken, doing the same again may be just what they asked for.
  void forget_repeats();
  void begin_fresh_attempt();

  /// How many steps in a row have been one of the two before, in both code and result.
  [[nodiscard]] int repeats() const { return repeats_; }
  /// Whether the model should be told. Running the tests again after each of several edits is no fault.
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
