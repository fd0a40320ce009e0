#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "protocol/model.h"
#include "protocol/outcome.h"
#include "protocol/problem.h"

namespace smith::agent {

/// How long work may go on under a ceiling of `seconds`. The rest is for stopping it and saving what there is.
Seconds working_time(double seconds);

/// `usage` with a cost, if the server gave none and the price is known.
Usage with_cost(Usage usage, const std::optional<Price>& price);

/// Why a turn ends unsolved.
struct Stop {
  StopReason reason;
  std::string message;
};

/// Limits with twice as much of what ran out.
struct Raise {
  Limits limits;
  std::string question;  ///< Asks the user for them.
  std::string flag;      ///< Sets them, as in "--max-steps 100".
};

/// Nothing unless `reason` is a ceiling.
std::optional<Raise> raise_for(StopReason reason, Limits limits);

/// A task's ceilings on tokens and cost, and what has been spent.
class Budget {
 public:
  Budget(const Limits& limits, const Usage& spent, double cost_usd)
      : limits_(limits), input_tokens_(spent.input_tokens), output_tokens_(spent.output_tokens), cost_usd_(cost_usd) {}

  /// The most that a request may consume: `input_bound`, and as much of `wanted_output` as every ceiling leaves. Or
  /// the ceiling that forbids it.
  [[nodiscard]] tl::expected<Usage, Stop> reserve(int64_t input_bound, int64_t wanted_output,
                                                  const std::optional<Price>& price) const;

  /// The ceiling, if one is nearly reached and a reply under `output_cap` might well be cut short by it.
  [[nodiscard]] std::optional<Stop> cramps(int64_t output_cap) const;

  [[nodiscard]] int64_t input_left() const { return limits_.input_tokens - input_tokens_; }
  [[nodiscard]] int64_t output_left() const { return limits_.output_tokens - output_tokens_; }
  /// Infinite with no ceiling.
  [[nodiscard]] double cost_left() const;

 private:
  Limits limits_;
  int64_t input_tokens_;
  int64_t output_tokens_;
  double cost_usd_;
};

}  // namespace smith::agent
