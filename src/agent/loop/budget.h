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

/// Why a run ends unsolved.
struct Stop {
  StopReason reason;
  std::string message;
};

/// A task's ceilings on tokens and cost, and what has been spent.
class Budget {
 public:
  explicit Budget(const Limits& limits) : limits_(limits) {}

  /// The most that a request may consume: `input_bound`, and as much of `wanted_output` as every ceiling leaves. Or
  /// the ceiling that forbids it.
  [[nodiscard]] tl::expected<Usage, Stop> reserve(int64_t input_bound, int64_t wanted_output,
                                                  const std::optional<Price>& price) const;
  /// Charges a request. Gives its usage, with a cost if the server gave none and the price is known.
  Usage settle(Usage usage, const std::optional<Price>& price);

  [[nodiscard]] int64_t input_left() const { return limits_.input_tokens - input_tokens_; }
  [[nodiscard]] int64_t output_left() const { return limits_.output_tokens - output_tokens_; }
  /// Infinite with no ceiling.
  [[nodiscard]] double cost_left() const;

 private:
  Limits limits_;
  int64_t input_tokens_ = 0;
  int64_t output_tokens_ = 0;
  double cost_usd_ = 0;
};

}  // namespace smith::agent
