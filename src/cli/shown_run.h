#pragma once

#include "run/run_task.h"

namespace smith::cli {

struct Showing {
  bool apply = false;  ///< The patch of a solved run is written to the user's tree.
  Seconds spent{0};    ///< Of the time budget, by earlier processes.
};

/// Runs or resumes a task in front of the user: shows it, prints its answer, and gives the exit code. It fills in
/// `options.models`, from `model`.
Result<int> run_and_show(run::Task& task, const Result<sandbox::Setup>& setup, run::ModelOptions model,
                         run::RunOptions options, const Showing& showing, const Deadline& until);

}  // namespace smith::cli
