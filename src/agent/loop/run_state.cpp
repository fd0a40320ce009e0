#include "agent/loop/run_state.h"

#include "agent/tactics/tuning.h"
#include "base/clip.h"
#include "base/text.h"

namespace smith::agent {

Usage RunState::charge(const ModelInfo& model, const Usage& reported) {
  const Usage usage = budget.settle(reported, model.price);
  window.learn(conversation, model, usage);
  return usage;
}

// Work on a repository quotes code before acting on it, so only a task of one short answer may stop at a fence.
bool RunState::stops_at_fence() const {
  return !conversation.opening().empty() || (problem.fresh_attempts && pacing.stops_at_fence());
}

Action RunState::read(const Reply& reply, const Usage& usage, bool ran_away) {
  const Ending whole = stops_at_fence() ? Ending::at_fence : Ending::whole;
  // A draft of one short answer does no harm, since it is accepted only if it passes the tests.
  const Ending cut =
      !problem.fresh_attempts && pacing.may_be_reasoning(reply) ? Ending::cut_maybe_reasoning : Ending::cut;
  Action action = parse_action(reply.text, reply.truncated || ran_away ? cut : whole);
  if (ran_away) action.notes.emplace_back("It had begun to repeat itself, and was stopped.");
  if (action.code.empty()) action.thought = std::string(first_bytes(action.thought, tuning::kOldObservationBytes));
  pacing.note(reply, usage, action, ran_away);
  return action;
}

void RunState::weigh(const Action& action, const Seen& seen) {
  if (seen.verdict && !seen.verdict->answer.empty() && (!best || seen.verdict->checks_passed >= best->checks_passed))
    best = seen.verdict;
  if (seen.ends_task()) return;
  strategy.note(action, seen, conversation.opening().empty() ? tuning::kUsualRepairs : tuning::kRepairsAfterOpening);
}

std::optional<Outcome> RunState::close_step(const Action& action, const Seen& seen, const std::string& observation) {
  conversation.append(action.canonical(), "Observation:\n" + observation);
  if (seen.verdict && seen.verdict->accepted)
    return Outcome{StopReason::solved, seen.verdict->verified, seen.verdict->answer};
  if (seen.verdict && seen.verdict->stop_reason) {
    return Outcome{*seen.verdict->stop_reason, false, seen.verdict->answer, seen.verdict->feedback,
                   seen.verdict->review};
  }
  if (const std::optional<std::string>& reason = seen.execution.gave_up) {
    constexpr size_t kReasonBytes = 4'000;
    return unsolved({StopReason::gave_up, "the model gave up: " + clip(*reason, kReasonBytes)});
  }
  replies_without_code = action.code.empty() ? replies_without_code + 1 : 0;
  if (!strategy.stuck()) return std::nullopt;
  return unsolved(
      {StopReason::stuck, replies_without_code > strategy.repeats()
                              ? fmt::format("the model's last {} replies held no code to run", replies_without_code)
                              : fmt::format("the model repeated itself {} times", strategy.repeats())});
}

void RunState::forget_attempt() {
  strategy.begin_fresh_attempt();
  conversation = Conversation(problem);
}

Action correction(const std::string& refusal) {
  constexpr size_t kRefusalBytes = 600;
  return {.notes = {clip(refusal, kRefusalBytes)}};
}

}  // namespace smith::agent
