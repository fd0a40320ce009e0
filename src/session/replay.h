#pragma once

#include <functional>
#include <string>
#include <vector>

#include "session/stored_run.h"
#include "session/task.h"

namespace smith::session {

/// A part of a step's result that is not as the journal has it.
struct Difference {
  std::string part;  ///< "output", "verdict" and so on.
  std::string recorded;
  std::string replayed;
};

struct ReplayWatcher {
  std::function<void(const std::string& warning)> warn;
  std::function<void(int64_t step, const std::vector<Difference>& differences)> step;
};

/// Runs the code of a run's finished steps on a new workspace, with real tools and no model. It writes nothing in the
/// run's folder. A step that differs does not stop it.
Result<> replay(const StoredRun& run, const Task& task, const sandbox::Setup& setup,
                const std::vector<mcp::OutsideServer>& servers, const ReplayWatcher& watcher, const Deadline& until);

}  // namespace smith::session
