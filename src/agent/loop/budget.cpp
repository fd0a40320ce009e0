#include "agent/loop/budget.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "agent/tactics/tuning.h"
#include "base/text.h"

namespace smith::agent {
namespace {

/// Some servers refuse a smaller cap, and little code fits in one.
constexpr int64_t kLeastUsefulOutput = 16;

/// The dearest rates for a request with at most so many input tokens.
Price price_up_to(int64_t input_tokens, const Price& price) {
  Price due{price.input, price.output};
  for (const Price::Tier& tier : price.tiers)
    if (input_tokens > tier.above) due = {std::max(due.input, tier.input), std::max(due.output, tier.output)};
  return due;
}

double cost_of(int64_t input_tokens, int64_t output_tokens, const Price& price) {
  const Price due = price_up_to(input_tokens, price);
  return static_cast<double>(input_tokens) * due.input + static_cast<double>(output_tokens) * due.output;
}

/// The output cap that `dollars` allow. A request that is lost is charged in full, so some of them are held back for
/// another: enough for its input, if that leaves this one half.
double affordable_output(double dollars, int64_t input_tokens, const Price& price) {
  const double rate = price_up_to(input_tokens, price).output;
  const double input_cost = cost_of(input_tokens, 0, price);
  const double all = (dollars - input_cost) / rate;
  const double beside_retry = (all - input_cost / rate) * (1 - 1.0 / tuning::kHeldBackPart);
  return std::max({std::min<double>(all, tuning::kSmallestCap), all / 2, beside_retry});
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
  if (limits_.cost_usd && price_up_to(input_bound, *price).output > 0) {
    const double affordable = affordable_output(cost_left(), input_bound, *price);
    most.output_tokens = static_cast<int64_t>(
        std::clamp<double>(affordable, kLeastUsefulOutput, static_cast<double>(most.output_tokens)));
  }
  most.cost_usd = cost_of(most.input_tokens, most.output_tokens, *price);
  return most;
}

std::optional<Stop> Budget::cramps(int64_t output_cap) const {
  constexpr int kLastPart = 10;
  if (output_cap >= tuning::kSmallestCapWithReasoning) return std::nullopt;
  if (output_left() < limits_.output_tokens / kLastPart)
    return Stop{StopReason::output_tokens,
                fmt::format("{} of {} output tokens are spent (--max-output-tokens)", with_commas(output_tokens_),
                            with_commas(limits_.output_tokens))};
  if (limits_.cost_usd && cost_left() < *limits_.cost_usd / kLastPart)
    return Stop{StopReason::cost, fmt::format("${:.4f} of ${} is spent (--max-cost)", cost_usd_, *limits_.cost_usd)};
  return std::nullopt;
}

std::optional<Raise> raise_for(StopReason reason, Limits limits) {
  const auto twice = [&](auto& limit, auto least, std::string_view flag, const auto& shown) {
    const auto before = limit;
    limit = std::max(2 * limit, least);
    return Raise{limits, fmt::format("Raise the limit from {} to {}?", shown(before), shown(limit)),
                 fmt::format("{} {}", flag, limit)};
  };
  const auto count_of = [](std::string_view unit) { return [unit](int64_t count) { return counted(count, unit); }; };
  // Doubling a tiny limit would not be enough, since even a first request takes hundreds of tokens.
  constexpr int64_t kFewestTokens = 2'000;
  if (reason == StopReason::steps) return twice(limits.steps, int64_t{1}, "--max-steps", count_of("step"));
  if (reason == StopReason::input_tokens)
    return twice(limits.input_tokens, kFewestTokens, "--max-input-tokens", count_of("input token"));
  if (reason == StopReason::output_tokens)
    return twice(limits.output_tokens, kFewestTokens, "--max-output-tokens", count_of("output token"));
  if (reason == StopReason::time)
    return twice(limits.seconds, 60.0, "--max-seconds", [](double seconds) { return fmt::format("{} s", seconds); });
  if (reason != StopReason::cost || !limits.cost_usd) return std::nullopt;
  return twice(*limits.cost_usd, 0.01, "--max-cost", [](double dollars) { return fmt::format("${}", dollars); });
}

Usage with_cost(Usage usage, const std::optional<Price>& price) {
  if (!usage.cost_usd && price) usage.cost_usd = cost_of(usage.input_tokens, usage.output_tokens, *price);
  return usage;
}

}  // namespace smith::agent
