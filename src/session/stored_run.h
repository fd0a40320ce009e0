#pragma once

#include <string>
#include <vector>

#include "agent/state/session_state.h"
#include "base/files.h"

namespace smith::session {

/// A run's folder, as it is read without going on with it.
struct StoredRun {
  fs::path folder;
  agent::SessionState state;  ///< With all of its tool calls.
  bool is_own = false;        ///< Whether this user made the run, or has agreed to its settings.

  /// A folder with no run, or with one that never began, is an input error.
  static Result<StoredRun> read(const fs::path& folder);
};

/// The text of a patch that a journal names. It is empty if `file` is.
Result<std::string> read_saved_patch(const fs::path& folder, const std::string& file);

/// The pieces of code that were started and have finished, in order.
std::vector<const agent::CodeRun*> finished_code(const agent::SessionState& state);

/// Whether going on under these terms could only end as the run has. Null settings are the run's own.
bool is_over(const agent::SessionState& state, const Limits& limits, const Json& settings);

/// An input error if `limits` set a ceiling that cannot be kept, given what has been spent.
Result<> check_limits(const agent::SessionState& state, const Limits& limits);

/// An input error if a link or a special file stands in a run's folder in place of one that we read or write into.
Result<> check_run_files(const fs::path& folder);

}  // namespace smith::session
