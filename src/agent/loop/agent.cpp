#include "agent/loop/agent.h"

#include <utility>

#include "agent/loop/ask.h"
#include "agent/loop/observation.h"
#include "agent/loop/recall.h"
#include "agent/loop/run_state.h"

namespace smith::agent {
namespace {

/// Runs the action's code, and has the verifier look for an answer in it.
Result<Seen> act(int64_t step, const Action& action, const Seams& seams, const Deadline& deadline) {
  Seen seen;
  if (action.code.empty()) return seen;
  SMITH_TRY(seams.events.record(event::CodeStarted{step, action.thought, action.code, action.notes}));
  const Clock::time_point start = deadline.now();
  Result<Execution> ran = seams.interpreter.run(action.code, deadline);
  const double seconds = Seconds(deadline.now() - start).count();
  if (!ran && !deadline.check())
    ignore(seams.events.record(event::CodeCut{step, seams.interpreter.cut_output(), seconds}));
  seen.execution = SMITH_TRY(std::move(ran));
  const auto& [end, output, answer, gave_up] = seen.execution;
  SMITH_TRY(seams.events.record(event::CodeFinished{step, end, output, answer, seconds, gave_up}));
  if (!gave_up) seen.verdict = SMITH_TRY(seams.verifier.review(action.code, seen.execution, deadline));
  return seen;
}

/// An `Error` is the sandbox's, the journal's or the deadline's. Any other end is an outcome.
Result<Outcome> loop(RunState& run, std::span<const Event> past, const Seams& seams, const Deadline& deadline) {
  Recalled recalled = recall(run, past);
  if (recalled.outcome) return std::move(*recalled.outcome);
  for (; run.step <= run.limits.steps; ++run.step) {
    const std::optional<Action> unfinished = std::exchange(recalled.action, std::nullopt);
    const Decision action = SMITH_TRY(unfinished ? Result<Decision>(*unfinished) : ask(run, seams, deadline));
    if (!action) return run.unsolved(action.error());
    const Seen seen = SMITH_TRY(act(run.step, *action, seams, deadline));
    run.weigh(*action, seen);
    const event::StepFinished finished = observe(run, *action, seen, seams.model, deadline);
    SMITH_TRY(seams.events.record(finished));
    if (std::optional<Outcome> outcome = run.close_step(*action, seen, finished.observation))
      return std::move(*outcome);
  }
  return run.unsolved({StopReason::steps, fmt::format("step {} was the last allowed (--max-steps)", run.limits.steps)});
}

}  // namespace

Outcome solve(const Problem& problem, const Limits& limits, const Seams& seams, const Deadline& deadline,
              std::span<const Event> past) {
  RunState run{problem, limits};
  Result<Outcome> outcome = loop(run, past, seams, deadline);
  if (outcome) return std::move(*outcome);
  Outcome ended = outcome_of(outcome.error(), limits, deadline);
  ended.solution = run.best_answer();
  return ended;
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
