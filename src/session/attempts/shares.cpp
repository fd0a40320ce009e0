#include "session/attempts/shares.h"

#include <algorithm>
#include <cmath>

namespace smith::session {
namespace {

enum Resource : size_t { kStepCount, kInputTokens, kOutputTokens, kDollars };

/// With no ceiling on cost, that amount is 0.
Amounts amounts_of(const Limits& limits) {
  return {static_cast<double>(limits.steps), static_cast<double>(limits.input_tokens),
          static_cast<double>(limits.output_tokens), limits.cost_usd.value_or(0)};
}

/// Hands out `left` so as to raise the lowest of `amounts` to one level.
void level_up(std::vector<double>& amounts, double left, bool in_whole_units) {
  std::vector<double> sorted = amounts;
  std::ranges::sort(sorted);
  double level = 0;
  double sum = left;
  for (size_t count = 1; count <= sorted.size(); ++count) {
    sum += sorted[count - 1];
    level = sum / static_cast<double>(count);
    if (count == sorted.size() || level <= sorted[count]) break;
  }
  if (in_whole_units) level = std::floor(level);
  for (double& amount : amounts) {
    left -= std::max(level - amount, 0.0);
    amount = std::max(amount, level);
  }
  for (double& amount : amounts) {
    if (!in_whole_units || left < 1 || amount > level) continue;
    ++amount;
    --left;
  }
}

/// The share of each of `takers`, which are positions in `claims`.
std::vector<Amounts> shares_of(const std::vector<size_t>& takers, std::span<const Claim> claims, const Amounts& left) {
  std::vector<Amounts> shares(takers.size());
  for (size_t resource = 0; resource < left.size(); ++resource) {
    std::vector<double> amounts;
    for (const size_t taker : takers) amounts.push_back(claims[taker].spent[resource]);
    level_up(amounts, left[resource], resource != kDollars);
    for (size_t at = 0; at < takers.size(); ++at) shares[at][resource] = amounts[at];
  }
  return shares;
}

bool is_enough(const Amounts& share, const Claim& claim, bool limits_cost) {
  for (size_t resource = 0; resource < (limits_cost ? share.size() : kDollars); ++resource)
    if (share[resource] - claim.spent[resource] < (*claim.needed)[resource]) return false;
  return true;
}

std::optional<Resource> exhausted_by(StopReason reason) {
  if (reason == StopReason::input_tokens) return kInputTokens;
  if (reason == StopReason::output_tokens) return kOutputTokens;
  return reason == StopReason::cost ? std::optional(kDollars) : std::nullopt;
}

}  // namespace

Amounts spent_by(const agent::SessionState& run) {
  const Usage usage = run.totals.usage();
  return {static_cast<double>(run.steps.size()), static_cast<double>(usage.input_tokens),
          static_cast<double>(usage.output_tokens), run.totals.known_cost_usd()};
}

Amounts needed_by(const agent::SessionState& run) {
  const StopReason reason = run.ending().outcome.stop_reason;
  // One that was cut off may have a reply to act on, or only its end to record.
  if (reason == StopReason::interrupted || is_failure(reason)) return {run.steps.empty() ? 1.0 : 0.0};
  Amounts needed{run.unfinished_step() != nullptr ? 0.0 : 1.0};

  // Taking an attempt up again runs all its steps again, so it should be able to pay for one like its last.
  const auto last = std::find_if(run.steps.rbegin(), run.steps.rend(),
                                 [](const agent::Step& step) { return step.reply.has_value(); });
  if (last != run.steps.rend()) {
    const Usage& usage = last->reply->usage;
    needed = {needed[kStepCount], static_cast<double>(usage.input_tokens), static_cast<double>(usage.output_tokens),
              usage.cost_usd.value_or(0)};
  }
  // What it had left was too little.
  if (const std::optional<Resource> resource = exhausted_by(reason)) {
    const double left = amounts_of(run.started.limits)[*resource] - spent_by(run)[*resource];
    needed[*resource] = std::max({needed[*resource], left * 1.5, *resource == kDollars ? 1e-6 : 1.0});
  }
  return needed;
}

Amounts tie_break_reserve(const Limits& budget) {
  Amounts reserve = amounts_of(budget);
  for (double& amount : reserve) amount /= 10;
  reserve[kStepCount] = 1;
  return reserve;
}

std::vector<std::optional<Limits>> divide_budget(const Limits& budget, std::span<const Claim> claims,
                                                 const Amounts& reserve) {
  Amounts left = amounts_of(budget);
  for (size_t resource = 0; resource < left.size(); ++resource) {
    for (const Claim& claim : claims) left[resource] -= claim.spent[resource];
    left[resource] = std::max(left[resource] - reserve[resource], 0.0);
    if (resource != kDollars) left[resource] = std::floor(left[resource]);
  }
  std::vector<size_t> takers;
  for (size_t at = 0; at < claims.size(); ++at)
    if (claims[at].needed) takers.push_back(at);

  std::vector<Amounts> shares = shares_of(takers, claims, left);
  for (size_t at = takers.size(); at-- > 0;) {
    if (is_enough(shares[at], claims[takers[at]], budget.cost_usd.has_value())) continue;
    takers.erase(takers.begin() + static_cast<ptrdiff_t>(at));
    shares = shares_of(takers, claims, left);
  }

  std::vector<std::optional<Limits>> limits(claims.size());
  for (size_t at = 0; at < takers.size(); ++at) {
    const Amounts& share = shares[at];
    limits[takers[at]] = {.steps = static_cast<int64_t>(share[kStepCount]),
                          .input_tokens = static_cast<int64_t>(share[kInputTokens]),
                          .output_tokens = static_cast<int64_t>(share[kOutputTokens]),
                          .cost_usd = budget.cost_usd ? std::optional(share[kDollars]) : std::nullopt};
  }
  return limits;
}

}  // namespace smith::session
