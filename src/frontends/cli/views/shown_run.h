#pragma once

#include "frontends/cli/options/output_flags.h"
#include "llm/routing/model_source.h"
#include "session/attempts/attempts.h"

namespace smith::cli {

/// Runs or resumes a task in front of the user: shows it, prints its answer, and gives the exit code. It fills in
/// `options.open_model`, from `model`. With `apply`, the patch of a solved run is written to the user's tree. A
/// `message` begins another turn of a stored run. `attempts` needs no `observer_of`.
Result<int> run_and_show(session::Task task, const Result<sandbox::Setup>& setup, llm::ModelOptions model,
                         session::SessionOptions options, bool apply, const OutputFlags& shown, const Deadline& until,
                         session::AttemptOptions attempts, const std::string& message = {});

}  // namespace smith::cli
