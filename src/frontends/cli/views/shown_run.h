#pragma once

#include "session/run_task.h"

namespace smith::cli {

struct Showing {
  bool apply = false;  ///< The patch of a solved run is written to the user's tree.
  Seconds spent{0};    ///< Of the time budget, by earlier processes.
};

/// Runs or resumes a task in front of the user: shows it, prints its answer, and gives the exit code. It fills in
/// `options.models`, from `model`.
Result<int> run_and_show(session::Task& task, const Result<sandbox::Setup>& setup, llm::ModelOptions model,
                         session::RunOptions options, const Showing& showing, const Deadline& until);

}  // namespace smith::cli
