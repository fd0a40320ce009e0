#include "agent/loop/step.h"

#include <utility>

#include "agent/loop/ask.h"
#include "agent/loop/observation.h"
#include "agent/loop/samples.h"

namespace smith::agent {
namespace {

/// Puts the code's images in the store, and notes in `finished` where each is, or why it is left out.
Result<> save_images(const std::vector<Image>& images, ImageStore& store, event::CodeFinished& finished) {
  for (const Image& image : images) {
    Result<item::ImageFile> saved = store.save(image);
    if (!saved && saved.error().cause != Cause::input) return fail(saved.error());
    if (saved) finished.images.push_back(std::move(*saved));
    if (!saved) finished.images_left_out.push_back("an image cannot be shown: " + saved.error().message);
  }
  return {};
}

/// Runs one piece of code, and has the verifier look for an answer in it.
Result<std::optional<Verdict>> run_code(const event::CodeStarted& started, const Seams& seams,
                                        const Deadline& deadline) {
  SMITH_TRY(seams.events.record(started));
  const Clock::time_point start = deadline.now();
  Result<Execution> ran = seams.interpreter.run(started.code, deadline);
  const double seconds = Seconds(deadline.now() - start).count();
  if (!ran && !deadline.check())
    ignore(seams.events.record(event::CodeCut{started.step, seams.interpreter.cut_output(), seconds}));
  const Execution execution = SMITH_TRY(std::move(ran));
  event::CodeFinished finished{started.step,     execution.end, execution.output,
                               execution.answer, seconds,       execution.gave_up};
  SMITH_TRY(save_images(execution.images, seams.images, finished));
  SMITH_TRY(seams.events.record(finished));
  if (execution.gave_up) return std::nullopt;
  return seams.verifier.review(started.code, execution, deadline);
}

/// Gives each native call its result. A resumed step goes on at the first call that has none.
Result<> run_calls(const SessionState& state, const Action& action, const Seams& seams, const Deadline& deadline) {
  const Step& step = state.steps.back();
  for (size_t at = step.runs.size() - (step.unfinished_run() != nullptr ? 1 : 0); at < action.calls.size(); ++at) {
    const CodeCall& call = action.calls[at];
    event::CallFinished finished{state.next_step, call.problem};
    if (step.unfinished_run() == nullptr && step.result().ends_task()) {
      finished.result = "This call did not run, because an earlier one ended the work.";
    } else if (!call.code.empty()) {
      finished.verdict =
          SMITH_TRY(run_code({state.next_step, at == 0 ? action.thought : "", call.code}, seams, deadline));
      StepResult own{step.result().execution, finished.verdict};
      finished.result = own.describe(true);
      if (finished.result.empty()) finished.result = "Done.";
    }
    SMITH_TRY(seams.events.record(finished));
  }
  return {};
}

/// Does what the reply asks for.
Result<StepResult> act(const SessionState& state, const Action& action, const Seams& seams, const Deadline& deadline) {
  std::optional<Verdict> verdict;
  if (action.is_answer) {
    verdict = SMITH_TRY(seams.verifier.review("", {.answer = Answer{action.thought}}, deadline));
  } else if (!action.calls.empty()) {
    SMITH_TRY(run_calls(state, action, seams, deadline));
  } else if (!action.code.empty()) {
    verdict = SMITH_TRY(run_code({state.next_step, action.thought, action.code, action.notes}, seams, deadline));
  }
  StepResult result = state.steps.back().result();
  if (verdict) result.verdict = std::move(verdict);
  return result;
}

/// How the turn ends, if no further step may be made.
std::optional<Outcome> outcome_so_far(const SessionState& state) {
  const int64_t most = state.started.limits.steps;
  if (state.outcome || state.steps_left() > 0) return state.outcome;
  return state.unsolved({StopReason::steps, fmt::format("step {} was the last allowed (--max-steps)", most)});
}

/// An `Error` is the sandbox's, the journal's or the deadline's. Any other end is an outcome.
Result<std::optional<Outcome>> try_step(const SessionState& state, const Seams& seams, const Deadline& deadline) {
  if (std::optional<Outcome> outcome = outcome_so_far(state)) return outcome;
  do {
    if (!state.action) {
      if (const std::optional<Stop> stop = SMITH_TRY(ask(state, seams, deadline)))
        return std::optional(state.unsolved(*stop));
    }
    SMITH_TRY(screen_sample(state, seams, deadline));
  } while (!state.action);
  // A copy, because the events that follow replace the state's.
  const Action action = *state.action;
  const StepResult result = SMITH_TRY(act(state, action, seams, deadline));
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
