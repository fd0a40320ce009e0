#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schema/fields.h"

namespace smith {

enum class StopReason {
  solved,
  steps,
  input_tokens,
  output_tokens,
  time,
  cost,
  stuck,
  model_error,
  sandbox_error,  ///< Or the machine's: a full disk, say.
  interrupted,
  needs_review,  ///< The work may be right, but only a person can say.
  no_change,     ///< A check was given, and nothing was changed.
  gave_up,       ///< The code called `give_up`.
};
constexpr auto names_of(StopReason /*reason*/) {
  return schema::names("solved", "steps", "input_tokens", "output_tokens", "time", "cost", "stuck", "model_error",
                       "sandbox_error", "interrupted", "needs_review", "no_change", "gave_up");
}

/// Whether the run broke down, as opposed to ending with a result, good or bad.
constexpr bool is_failure(StopReason reason) {
  return reason == StopReason::model_error || reason == StopReason::sandbox_error;
}

/// Whether one of the budget's limits stopped the run.
constexpr bool is_ceiling(StopReason reason) {
  using enum StopReason;
  return reason == steps || reason == input_tokens || reason == output_tokens || reason == cost || reason == time;
}

/// Whether a solution is a patch, and not code or words.
inline bool is_patch(std::string_view solution) { return solution.starts_with("diff --git "); }

/// One reason why a person has to look at an answer.
struct ReviewReason {
  enum class Kind { tests_changed, old_failures, flaky, not_built, runs_on_host, not_checked };
  friend constexpr auto names_of(Kind /*kind*/) {
    return schema::names("tests_changed", "old_failures", "flaky", "not_built", "runs_on_host", "not_checked");
  }

  Kind kind = Kind::tests_changed;
  std::string detail;

  static constexpr auto fields() {
    return std::tuple{schema::required("kind", &ReviewReason::kind), schema::required("detail", &ReviewReason::detail)};
  }
};

/// What a conversation's check says of the changes so far.
enum class CheckState { none, not_run, running, passed, failed, needs_review };
constexpr auto names_of(CheckState /*state*/) {
  return schema::names("none", "not_run", "running", "passed", "failed", "needs_review");
}

/// How a task ended.
struct Outcome {
  StopReason stop_reason = StopReason::solved;
  bool verified = false;             ///< A check ran on `solution` and passed.
  std::string solution;              ///< The accepted answer, or else the best so far. It may be empty.
  std::optional<std::string> error;  ///< Why it was not solved, for the user.
  std::vector<ReviewReason> review;  ///< Empty unless it needs review.

  [[nodiscard]] bool solved() const { return stop_reason == StopReason::solved; }

  static constexpr auto fields() {
    return std::tuple{schema::required("stop_reason", &Outcome::stop_reason),
                      schema::required("verified", &Outcome::verified),
                      schema::required("solution", &Outcome::solution), schema::optional("error", &Outcome::error),
                      schema::optional("review", &Outcome::review)};
  }
};

}  // namespace smith
