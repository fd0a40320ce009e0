#pragma once

#include "agent/state/session_state.h"
#include "session/tree/patch_bases.h"
#include "workspace/apply/commit.h"

namespace smith::session {

/// What one of a run's applied patches did to the files that were applied.
Result<workspace::Edit> edit_of_applied(const agent::TreeHistory::Applied& applied, const fs::path& run_folder,
                                        const PatchBases& bases, const Deadline& deadline);

/// For a commit of what the run has applied and not yet committed. `history` must outlive it. The caller adds what is
/// pending, and the branch.
Result<workspace::CommitRequest> commit_request(const agent::TreeHistory& history, const fs::path& run_folder,
                                                const PatchBases& bases, const Deadline& deadline);

/// A warning if the user has uncommitted work, without which `commit` may fail the check. Otherwise it is empty.
std::string warning_about(const workspace::PreparedCommit& commit);

}  // namespace smith::session
