#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "contract/event.h"
#include "run/mcp_toolbox.h"
#include "run/model_source.h"
#include "run/recorder.h"
#include "run/task.h"
#include "sandbox/setup.h"

namespace smith::run {

struct RunOptions {
  Limits limits;
  Destination destination;
  std::vector<OutsideServer> servers;
  /// Called once the run's folder exists and before its clock starts, so it may download. The source must outlive
  /// the run.
  std::function<Result<const ModelSource*>()> models;
};

struct FinishedRun {
  Outcome outcome;
  double seconds = 0;
  fs::path folder;
  Result<fs::path> report;  ///< The outcome stands even if it could not be written.
  std::optional<fs::path> patch;
};

/// Assembles a task's model, tools, interpreter and verifier, runs the loop, and writes the report however that ends.
/// An error is bad input that was found before anything was spent, or a folder that cannot be written.
/// A `setup` that failed through no fault of the user's is such an end too.
Result<FinishedRun> run_task(Task& task, const Result<sandbox::Setup>& setup, const RunOptions& options,
                             EventSink& view, const Deadline& until);

}  // namespace smith::run
