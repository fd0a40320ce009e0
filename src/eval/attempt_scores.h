#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "eval/task_result.h"

namespace smith::eval {

/// How one way of picking among a task's attempts scores, over the graded tasks.
struct PickScore {
  int64_t passed = 0;        ///< By the hidden tests.
  int64_t claimed = 0;       ///< Called solved.
  int64_t false_claims = 0;  ///< Called solved, and failed.

  static constexpr auto fields() {
    return std::tuple{schema::required("passed", &PickScore::passed), schema::required("claimed", &PickScore::claimed),
                      schema::required("false_claims", &PickScore::false_claims)};
  }
};

/// The member "attempts" of a summary.
struct AttemptScores {
  int64_t graded = 0;
  PickScore first;         ///< The first attempt, with its share of the budget.
  PickScore first_solved;  ///< The first that was called solved, or else the chosen one.
  PickScore chosen;
  PickScore best;  ///< One that passes the hidden tests, or else the chosen one. No choice could do better.

  static constexpr auto fields() {
    using schema::required;
    using T = AttemptScores;
    return std::tuple{required("graded", &T::graded), required("first", &T::first),
                      required("first_solved", &T::first_solved), required("chosen", &T::chosen),
                      required("best", &T::best)};
  }
};

/// Nothing unless a graded result has several attempts.
std::optional<AttemptScores> score_attempts(std::span<const TaskResult> results);

}  // namespace smith::eval
