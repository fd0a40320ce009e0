#pragma once

#include <string>

#include "session/environment.h"

/// Brings a new environment to where the run in `folder` left off.
namespace smith::session {

/// A sentence about what the user has changed in the tree since the run began, or nothing. It is an input error if the
/// run's patch no longer fits.
Result<std::string> check_tree(const fs::path& folder, const agent::SessionState& state, Environment& environment,
                               const Deadline& deadline);

/// Restores the workspace, the variables and the verifier as of the last finished step. The problem has been posed. The
/// steps run again, each on the files that it first saw, with the tools' replies from the journal. Those that were
/// undone do not run. Gives sentences on the steps that did not do as before, or nothing.
Result<std::string> rebuild(const agent::SessionState& state, Environment& environment, const Deadline& until);

}  // namespace smith::session
