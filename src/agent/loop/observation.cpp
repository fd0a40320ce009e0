#include "agent/loop/observation.h"

#include <algorithm>

#include "agent/tactics/tuning.h"
#include "base/text.h"

namespace smith::agent {
namespace {

/// Whether the model should be told to wind up, in an observation of so many bytes.
bool is_tight(const RunState& run, size_t bytes, const Model& model, const Deadline& deadline) {
  const Limits& limits = run.limits;
  const Budget& budget = run.budget;
  const bool spent = run.step == limits.steps || budget.input_left() <= 0 || budget.output_left() <= 0;
  if (spent || !run.strategy.reason_to_restart().empty()) return false;  // Nobody would read it.
  const int64_t next = run.window.measure(run.conversation, model.info()).estimate + static_cast<int64_t>(bytes / 4);
  const auto low = [](auto left, auto limit) {
    return static_cast<double>(left) <= static_cast<double>(limit) * tuning::kTightShare;
  };
  return run.step + 1 == limits.steps || low(limits.steps - run.step, limits.steps) ||
         next * tuning::kTightRequests > budget.input_left() || low(budget.output_left(), limits.output_tokens) ||
         low(deadline.remaining().count(), limits.seconds) ||
         (limits.cost_usd && low(budget.cost_left(), *limits.cost_usd));
}

std::string what_is_left(const RunState& run, const Deadline& deadline) {
  const int64_t steps = run.limits.steps - run.step;
  return fmt::format("Left: {} step{}, {} input and {} output tokens, {}{:.0f} s. Finish soon.", steps,
                     steps == 1 ? "" : "s", run.budget.input_left(), run.budget.output_left(),
                     run.limits.cost_usd ? fmt::format("${:.4f}, ", run.budget.cost_left()) : "",
                     std::min(deadline.remaining().count(), run.limits.seconds));
}

}  // namespace

event::StepFinished observe(const RunState& run, const Action& action, const Seen& seen, const Model& model,
                            const Deadline& deadline) {
  std::vector<std::string> notes = action.notes;
  if (!seen.ends_task() && run.strategy.going_in_circles())
    notes.emplace_back("You have done this before, with the same result. Try something different.");
  std::string observation = stacked(seen.result_of(action), join(notes, "\n"));
  if (!seen.ends_task() && is_tight(run, observation.size(), model, deadline)) {
    notes.push_back(what_is_left(run, deadline));
    observation = stacked(observation, notes.back());
  }
  return {run.step, seen.verdict, std::move(notes), std::move(observation)};
}

}  // namespace smith::agent
