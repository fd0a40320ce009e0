#pragma once

#include <optional>
#include <string>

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
};
constexpr auto names_of(StopReason /*reason*/) {
  return schema::names("solved", "steps", "input_tokens", "output_tokens", "time", "cost", "stuck", "model_error",
                       "sandbox_error", "interrupted");
}

/// Whether the run broke down, as opposed to ending with a result, good or bad.
constexpr bool is_failure(StopReason reason) {
  return reason == StopReason::model_error || reason == StopReason::sandbox_error;
}

/// How a task ended.
struct Outcome {
  StopReason stop_reason = StopReason::solved;
  bool verified = false;             ///< A check ran on `solution` and passed.
  std::string solution;              ///< The accepted answer, or else the best so far. It may be empty.
  std::optional<std::string> error;  ///< Why it was not solved, for the user.

  [[nodiscard]] bool solved() const { return stop_reason == StopReason::solved; }

  static constexpr auto fields() {
    return std::tuple{schema::required("stop_reason", &Outcome::stop_reason),
                      schema::required("verified", &Outcome::verified),
                      schema::required("solution", &Outcome::solution), schema::optional("error", &Outcome::error)};
  }
};

}  // namespace smith
