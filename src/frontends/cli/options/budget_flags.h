#pragma once

#include <optional>

#include "frontends/cli/arguments/flags.h"
#include "protocol/problem.h"

namespace smith::cli {

/// The ceilings that the user set.
struct BudgetFlags {
  std::optional<int64_t> steps;
  std::optional<int64_t> input_tokens;
  std::optional<int64_t> output_tokens;
  std::optional<double> seconds;
  std::optional<double> cost_usd;

  [[nodiscard]] Limits over(const Limits& defaults) const {
    return {steps.value_or(defaults.steps), input_tokens.value_or(defaults.input_tokens),
            output_tokens.value_or(defaults.output_tokens), seconds.value_or(defaults.seconds), cost_usd};
  }
};

inline void add_budget_flags(const Flags& command, BudgetFlags& budget) {
  Flags flags = command.group("Budget (ceilings for one task, over all its requests)");
  flags.add("--max-steps", "N", budget.steps, "Replies of the model", {1, 1e6});
  flags.add("--max-input-tokens", "N", budget.input_tokens, "Tokens sent, cached ones included", {1, 1e12});
  flags.add("--max-output-tokens", "N", budget.output_tokens, "Tokens received, reasoning included", {1, 1e12});
  flags.add("--max-seconds", "S", budget.seconds, "Time, not counting downloads and set-up", {0.1, 1e8});
  flags.add("--max-cost", "USD", budget.cost_usd, "Dollars; the model's price must be known", {0, 1e9});
}

}  // namespace smith::cli
