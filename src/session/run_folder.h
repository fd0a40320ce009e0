#pragma once

#include "session/session.h"

/// What a session and a run with several attempts do alike, as they open and close a run's folder.
namespace smith::session {

/// Opens the folder, and with `options.resume` reads its journal. One of another task is an input error.
Result<Recorder> open_run_folder(const TaskInfo& task, const SessionOptions& options, Observer& observer);

/// The `sandbox` of `RunStarted` and `RunResumed`.
Json setup_for_journal(const Result<sandbox::Setup>& setup);

event::RunStarted start_of_run(const TaskInfo& task, const Result<sandbox::Setup>& setup,
                               const SessionOptions& options);

/// For a turn that has ended with `finished`.
TurnResult result_of_turn(const Recorder& recorder, Result<fs::path> report, event::RunFinished finished);

}  // namespace smith::session
