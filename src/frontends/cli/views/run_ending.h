#pragma once

#include "session/run_task.h"

/// What standard error says once a run is over.
namespace smith::cli {

/// The verdict, what it took, and where the report is.
void show_run_ending(const session::FinishedRun& finished, int64_t steps, const Usage& used, bool say_how_to_apply);

/// For a run that is not solved: the command that resumes it, with the run's --output and --apply.
void say_how_to_go_on(const session::FinishedRun& finished, const Limits& limits, const fs::path& output, bool apply);

}  // namespace smith::cli
