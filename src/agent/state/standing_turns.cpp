#include "agent/state/standing_turns.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace smith::agent {
namespace {

/// The jail names the tools that it calls, so it can make up any number of names.
constexpr size_t kMostToolNames = 1000;
constexpr size_t kMostToolNameBytes = 200;
constexpr size_t kMostInstalls = 20;
constexpr size_t kShortCommitBytes = 8;

}  // namespace

void add_standing_turn(const event::UserMessage& message, SessionState& state) {
  state.turns.push_back({.start = {state.next_step, state.patch_file, state.check_command(), state.is_planning},
                         .message = message.text,
                         .end_patch_file = state.patch_file,
                         .earlier_conversation = state.conversation,
                         .earlier_turn = state.current_turn,
                         .earlier_summary = state.last_summary,
                         .earlier_undo_notes = state.undo_notes,
                         .earlier_saved_files = member(state.ending().details, "files")});
}

void take_back_last_turn(const event::TurnUndone& undone, SessionState& state) {
  StandingTurn turn = std::move(state.turns.back());
  state.turns.pop_back();
  for (Step& step : state.steps) {
    if (step.number() < turn.start.first_step || !step.finished) continue;
    step.is_undone = true;
    for (CodeRun& run : step.runs) run.is_undone = true;
  }
  state.tree.note_undone(turn.start.first_step);
  state.conversation = std::move(turn.earlier_conversation);
  state.current_turn = std::move(turn.earlier_turn);
  state.last_summary = std::move(turn.earlier_summary);
  state.settled_patch_file = state.patch_file;
  // What an undo did to the environment is still so after the next.
  turn.earlier_undo_notes.push_back(undone.note);
  for (std::string& note : turn.earlier_undo_notes) {
    if (!note.empty() && std::ranges::count(state.undo_notes, note) == 0) state.undo_notes.push_back(std::move(note));
  }
}

void note_tool_call(const event::ToolCalled& called, StandingTurn& turn) {
  turn.last_tool = first_bytes(called.name, kMostToolNameBytes);
  if (turn.tools.size() < kMostToolNames || turn.tools.contains(turn.last_tool)) ++turn.tools[turn.last_tool].calls;
  if (called.name != "install" || turn.installs.size() == kMostInstalls) return;
  const std::string command = string_member(parse_json(called.arguments).value_or(Json()), "command");
  if (!command.empty() && std::ranges::count(turn.installs, command) == 0) turn.installs.push_back(command);
}

void note_tool_result(const event::ToolReturned& returned, StandingTurn& turn) {
  const auto tool = turn.tools.find(turn.last_tool);
  if (returned.is_error && tool != turn.tools.end()) ++tool->second.failures;
}

void note_commit(const event::PatchApplied& applied, std::vector<StandingTurn>& turns) {
  if (applied.commit.empty()) return;
  for (StandingTurn& turn : turns) {
    if (!turn.commit.empty() || turn.start.is_plan || turn.end_patch_file == turn.start.patch_file) continue;
    turn.commit = first_bytes(applied.commit, kShortCommitBytes);
    if (!applied.branch.empty()) turn.commit += " on " + applied.branch;
  }
}

}  // namespace smith::agent
