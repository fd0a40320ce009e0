#include "agent/loop/budget.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/text.h"

namespace smith::agent {
namespace {

/// Some servers refuse a smaller cap, and little code fits in one.
constexpr int64_t kLeastUsefulOutput = 16;

double cost_of(int64_t input_tokens, int64_t output_tokens, const Price& price) {
  return static_cast<double>(input_tokens) * price.input + static_cast<double>(output_tokens) * price.output;
}

template <class... Args>
tl::unexpected<Stop> refuse(StopReason reason, fmt::format_string<Args...> message, Args&&... args) {
  return tl::unexpected(Stop{reason, fmt::format(message, std::forward<Args>(args)...)});
}

}  // namespace

Seconds working_time(double seconds) {
  return Seconds(seconds - std::min(std::clamp(seconds / 100, 0.5, 10.0), seconds / 4));
}

double Budget::cost_left() const {
  // A hair less, so that rounding in a sum cannot pass the ceiling.
  return limits_.cost_usd ? *limits_.cost_usd * (1 - 1e-9) - cost_usd_ : std::numeric_limits<double>::infinity();
}

tl::expected<Usage, Stop> Budget::reserve(int64_t input_bound, int64_t wanted_output,
                                          const std::optional<Price>& price) const {
  if (output_left() < kLeastUsefulOutput)
    return refuse(StopReason::output_tokens,
                  "{} of {} output tokens are spent, and a reply needs room for {} (--max-output-tokens)",
                  with_commas(output_tokens_), with_commas(limits_.output_tokens), kLeastUsefulOutput);
  if (input_bound > input_left())
    return refuse(StopReason::input_tokens,
                  "the next request could take {} input tokens, and {} of {} are left (--max-input-tokens)",
                  with_commas(input_bound), with_commas(std::max<int64_t>(input_left(), 0)),
                  with_commas(limits_.input_tokens));

  Usage most{.input_tokens = input_bound,
             .output_tokens = std::clamp(wanted_output, kLeastUsefulOutput, output_left()),
             .estimated = true};
  if (!price) {
    if (limits_.cost_usd) return refuse(StopReason::cost, "the model has no known price, so --max-cost cannot be kept");
    return most;
  }
  const double least = cost_of(input_bound, kLeastUsefulOutput, *price);
  if (least > 0 && least > cost_left())
    return refuse(StopReason::cost, "the next request could cost ${:.4f} or more, and ${:.4f} is left (--max-cost)",
                  least, std::max(cost_left(), 0.0));
  if (price->output > 0 && cost_of(input_bound, most.output_tokens, *price) > cost_left())
    most.output_tokens = kLeastUsefulOutput + static_cast<int64_t>((cost_left() - least) / price->output);
  most.cost_usd = cost_of(most.input_tokens, most.output_tokens, *price);
  return most;
}

Usage with_cost(Usage usage, const std::optional<Price>& price) {
  if (!usage.cost_usd && price) usage.cost_usd = cost_of(usage.input_tokens, usage.output_tokens, *price);
  return usage;
}

}  // namespace smith::agent
