#include "agent/loop/step.h"

#include <utility>

#include "agent/loop/ask.h"
#include "agent/loop/observation.h"

namespace smith::agent {
namespace {

/// Runs the action's code, and has the verifier look for an answer in it.
Result<StepResult> act(int64_t step, const Action& action, const Seams& seams, const Deadline& deadline) {
  StepResult result;
  if (action.code.empty()) return result;
  SMITH_TRY(seams.events.record(event::CodeStarted{step, action.thought, action.code, action.notes}));
  const Clock::time_point start = deadline.now();
  Result<Execution> ran = seams.interpreter.run(action.code, deadline);
  const double seconds = Seconds(deadline.now() - start).count();
  if (!ran && !deadline.check())
    ignore(seams.events.record(event::CodeCut{step, seams.interpreter.cut_output(), seconds}));
  result.execution = SMITH_TRY(std::move(ran));
  const auto& [end, output, answer, gave_up, images] = result.execution;
  SMITH_TRY(seams.events.record(event::CodeFinished{step, end, output, answer, seconds, gave_up}));
  if (!gave_up) result.verdict = SMITH_TRY(seams.verifier.review(action.code, result.execution, deadline));
  return result;
}

/// How the turn ends, if no further step may be made.
std::optional<Outcome> outcome_so_far(const SessionState& state) {
  const int64_t most = state.started.limits.steps;
  if (state.outcome || state.next_step <= most) return state.outcome;
  return state.unsolved({StopReason::steps, fmt::format("step {} was the last allowed (--max-steps)", most)});
}

/// An `Error` is the sandbox's, the journal's or the deadline's. Any other end is an outcome.
Result<std::optional<Outcome>> try_step(const SessionState& state, const Seams& seams, const Deadline& deadline) {
  if (std::optional<Outcome> outcome = outcome_so_far(state)) return outcome;
  if (!state.action) {
    if (const std::optional<Stop> stop = SMITH_TRY(ask(state, seams, deadline)))
      return std::optional(state.unsolved(*stop));
  }
  // A copy, because the events that follow replace the state's.
  const Action action = *state.action;
  const StepResult result = SMITH_TRY(act(state.next_step, action, seams, deadline));
  SMITH_TRY(seams.events.record(observe(state, result, seams.model.info(), deadline)));
  return outcome_so_far(state);
}

}  // namespace

std::optional<Outcome> make_step(const SessionState& state, const Seams& seams, const Deadline& deadline) {
  Result<std::optional<Outcome>> outcome = try_step(state, seams, deadline);
  if (outcome) return std::move(*outcome);
  const Outcome ended = outcome_of(outcome.error(), state.started.limits, deadline);
  return state.unsolved({ended.stop_reason, *ended.error});
}

Outcome outcome_of(const Error& error, const Limits& limits, const Deadline& deadline) {
  if (deadline.cancelled()) return {.stop_reason = StopReason::interrupted, .error = "interrupted"};
  // A timeout while there is time left is a part's own, such as a sandbox that never started.
  if (error.cause != Cause::timeout || deadline.check())
    return {.stop_reason = StopReason::sandbox_error, .error = error.message};
  return {.stop_reason = StopReason::time,
          .error = fmt::format("the time limit of {} s was reached (--max-seconds)", limits.seconds)};
}

}  // namespace smith::agent
