#pragma once

#include <vector>

#include "agent/state/session_state.h"

/// The part of the fold that keeps `SessionState::turns`.
namespace smith::agent {

/// `state` is from before `message`, which begins a turn.
void add_standing_turn(const event::UserMessage& message, SessionState& state);
/// There must be one. Its steps stay, marked as undone, and so does all that it spent.
void take_back_last_turn(const event::TurnUndone& undone, SessionState& state);

void note_tool_call(const event::ToolCalled& called, StandingTurn& turn);
void note_tool_result(const event::ToolReturned& returned, StandingTurn& turn);
void note_commit(const event::PatchApplied& applied, std::vector<StandingTurn>& turns);

}  // namespace smith::agent
