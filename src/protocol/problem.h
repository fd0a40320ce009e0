#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "schema/fields.h"

namespace smith {

inline constexpr int64_t kMaxAttempts = 100;

/// The ceilings of one task, summed over all its requests.
struct Limits {
  int64_t steps = 0;
  int64_t input_tokens = 0;
  int64_t output_tokens = 0;
  double seconds = 0;
  std::optional<double> cost_usd;

  static constexpr auto fields() {
    return std::tuple{schema::required("steps", &Limits::steps),
                      schema::required("input_tokens", &Limits::input_tokens),
                      schema::required("output_tokens", &Limits::output_tokens),
                      schema::required("seconds", &Limits::seconds), schema::optional("cost_usd", &Limits::cost_usd)};
  }
};

/// How the loop helps a small model with a task. By default it does not.
struct Tactics {
  /// Whether a repair that makes no progress gives way to a fresh start. It suits a task with no lasting state.
  bool fresh_starts = false;
  /// Ways to begin a reply, inside its one block of code. A model that takes a prefill gets each in turn.
  std::vector<std::string> prefills;
};

/// All that the model may see of a task, and how the loop should go about it.
struct Problem {
  std::string system_prompt;
  std::string statement;
  Tactics tactics;
};

}  // namespace smith
