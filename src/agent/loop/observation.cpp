#include "agent/loop/observation.h"

#include <algorithm>

#include "agent/tactics/tuning.h"
#include "base/text.h"

namespace smith::agent {
namespace {

/// Whether the model should be told to wind up, in an observation of so many bytes.
bool is_tight(const SessionState& state, size_t bytes, const ModelInfo& model, const Deadline& deadline) {
  const Limits& limits = state.started.limits;
  const Budget budget = state.budget();
  const int64_t later_steps = state.steps_left() - 1;
  const bool spent = later_steps == 0 || budget.input_left() <= 0 || budget.output_left() <= 0;
  if (spent) return false;  // Nobody would read it.
  const int64_t next = state.window.measure(state.conversation, model).estimate + static_cast<int64_t>(bytes / 4);
  const auto low = [](auto left, auto limit) {
    return static_cast<double>(left) <= static_cast<double>(limit) * tuning::kTightShare;
  };
  return later_steps == 1 || low(later_steps, limits.steps) || next * tuning::kTightRequests > budget.input_left() ||
         low(budget.output_left(), limits.output_tokens) || low(deadline.remaining().count(), limits.seconds) ||
         (limits.cost_usd && low(budget.cost_left(), *limits.cost_usd));
}

std::string what_is_left(const SessionState& state, const Deadline& deadline) {
  const int64_t steps = state.steps_left() - 1;
  return fmt::format("Left: {}, {} input and {} output tokens, {}{:.0f} s. Finish soon.", counted(steps, "step"),
                     state.budget().input_left(), state.budget().output_left(),
                     state.started.limits.cost_usd ? fmt::format("${:.4f}, ", state.budget().cost_left()) : "",
                     std::min(deadline.remaining().count(), state.started.limits.seconds));
}

}  // namespace

event::StepFinished observe(const SessionState& state, const StepResult& result, const ModelInfo& model,
                            const Deadline& deadline) {
  const Action& action = *state.action;
  // The state's own strategy hears of this step only with the event that is made here.
  Strategy strategy = state.strategy;
  strategy.note(action, result, !state.conversation.prefill().empty());
  std::vector<std::string> notes = action.notes;
  if (!result.ends_task() && strategy.going_in_circles())
    notes.emplace_back("You have done this before, with the same result. Try something different.");
  const std::string shown = action.calls.empty() ? result.describe(action) : state.steps.back().output();
  std::string observation = stacked(shown, join(notes, "\n"));
  // In a conversation, the user is asked at a ceiling instead.
  if (!state.started.is_conversation && !result.ends_task() && strategy.reason_to_restart().empty() &&
      is_tight(state, observation.size(), model, deadline)) {
    notes.push_back(what_is_left(state, deadline));
    observation = stacked(observation, notes.back());
  }
  return {state.next_step, result.verdict, std::move(notes), std::move(observation)};
}

}  // namespace smith::agent
