#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "llm/routing/model_source.h"
#include "mcp/toolbox/toolbox.h"
#include "protocol/event.h"
#include "sandbox/python/setup.h"
#include "session/recorder.h"
#include "session/task.h"

namespace smith::session {

struct RunOptions {
  Limits limits;
  Destination destination;
  std::vector<mcp::OutsideServer> servers;
  /// Called once the run's folder exists and before its clock starts, so it may download. The source must outlive
  /// the run.
  std::function<Result<const llm::ModelSource*>()> models;
  /// Goes on with the run that `destination.folder` holds, however it stopped, or begins one if it holds none.
  /// `limits` are for the whole run, with what it has spent. The task must be the same, and a run that another
  /// process is writing is refused. If it had ended with a result (solved, stuck, a spent budget), and is given
  /// neither other limits nor other settings, only its report is written again: no model is opened.
  bool resume = false;
  Json settings;  ///< For the journal: what `smith resume` needs to reach the model and the tools again. No secret.
  /// If set, sees each new event before it is journalled, and may block. After an error on one that announces a
  /// request, code or a tool call, that is neither journalled nor done.
  std::function<Result<>(const Event&)> admit;
  /// The interpreter's walls, if they are known and have been warned of. It then starts only when code needs it.
  std::optional<jail::Walls> walls;
};

struct FinishedRun {
  Outcome outcome;
  double seconds = 0;
  fs::path folder;
  Result<fs::path> report;  ///< The outcome stands even if it could not be written.
  std::optional<fs::path> patch;
  Json details;             ///< See `Task::details`.
  bool has_journal = true;  ///< False if not even its first line could be written.
};

/// Assembles a task's model, tools, interpreter and verifier, runs the loop, and writes the report however that ends.
/// An error is bad input that was found before anything was spent, or a folder that cannot be written.
/// A `setup` that failed through no fault of the user's is such an end too. A run that cannot be taken up again, for
/// whatever cause, is an error, and stays as it was.
Result<FinishedRun> run_task(Task& task, const Result<sandbox::Setup>& setup, const RunOptions& options,
                             EventSink& view, const Deadline& until);

}  // namespace smith::session
