#include "session/undo/plan_turns.h"

#include <utility>

namespace smith::session {

Result<const agent::Turn*> PlanTurns::leave_for(const agent::CodeRun* next, const Deadline& deadline) {
  const agent::Turn* turn = nullptr;
  for (const agent::StandingTurn& each : state_.turns) {
    if (next != nullptr && each.start.first_step <= next->step) turn = &each.start;
  }
  if (std::exchange(turn_, turn) == turn) return nullptr;
  if (const std::optional<Checkpoints::Id> start = std::exchange(start_, std::nullopt)) {
    Checkpoints& checkpoints = *environment_.checkpoints();
    SMITH_TRY(environment_.task().stop_commands(deadline));
    checkpoints.restore_scratch_files(*start, deadline);
    if (checkpoints.why_no_files(*start).empty()) SMITH_TRY(checkpoints.restore_files(*start, deadline));
    checkpoints.drop(*start);
  }
  return turn;
}

void PlanTurns::enter(const Deadline& deadline) {
  if (turn_ != nullptr && turn_->is_plan && !start_ && environment_.checkpoints() != nullptr)
    start_ = environment_.checkpoints()->keep(deadline);
}

}  // namespace smith::session
