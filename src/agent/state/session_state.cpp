#include "agent/state/session_state.h"

namespace smith::agent {

std::vector<event::RequestFailed> Step::failures() const {
  std::vector<event::RequestFailed> found;
  for (const RequestRecord& each : requests)
    if (each.failure) found.push_back(*each.failure);
  return found;
}

Execution Step::execution() const {
  return ran ? ran->execution() : Execution{code ? StepEnd::undone : StepEnd::refused, cut ? cut->output : ""};
}

std::string Step::output() const { return finished ? finished->observation : execution().output; }

const event::RunFinished& SessionState::ending() const {
  static const event::RunFinished kInterrupted{.outcome = {.stop_reason = StopReason::interrupted}};
  return finished ? *finished : kInterrupted;
}

// Work on a repository quotes code before acting on it, so only a task of one short answer may stop at a fence.
bool SessionState::stops_at_fence() const {
  return !conversation.prefill().empty() || (posed.fresh_attempts && pacing.stops_at_fence());
}

}  // namespace smith::agent
