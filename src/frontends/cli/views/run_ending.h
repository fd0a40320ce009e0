#pragma once

#include "session/session.h"

/// What standard error says once a run is over.
namespace smith::cli {

/// The verdict, what it took, and where the report is.
void show_run_ending(const session::TurnResult& finished, bool say_how_to_apply);

/// For a run that is not solved: the command that resumes it, with the run's --output and --apply.
void say_how_to_go_on(const session::TurnResult& finished, const fs::path& output, bool apply);

/// The same for a turn of a conversation: its files and its verdict, if it has any.
void show_turn_ending(const event::TurnEnd& turn, const Outcome& outcome);

}  // namespace smith::cli
