#pragma once

#include "frontends/cli/options/spec_flags.h"
#include "frontends/cli/trust/consent.h"
#include "session/stored_run.h"

/// What a run would take from its folder that reaches beyond the default sandbox: programs on the host, addresses, and
/// the user's files. A setting that the user has typed again replaces the folder's, and so is no grant.
namespace smith::cli {

/// For running the steps again: those of the task, the sandbox and the MCP servers. No file that they name is opened.
Result<Grants> grants_to_replay(const session::StoredRun& run, const RunSpec& typed, RunSpec stored);

/// Those, and what asking the run's model adds to them.
Result<Grants> grants_to_resume(const session::StoredRun& run, const RunSpec& typed, RunSpec stored);

/// For writing a patch to the tree that a report's member `repository` names. There is none if the user is in that
/// tree, or has named it as `typed_tree`.
Grants grants_to_apply(const Json& repository, const fs::path& typed_tree = {});

/// Whether this user made the run in `folder`, and `report` has the tree and the patch of its journal.
bool is_own_report(const fs::path& folder, const Json& report);

}  // namespace smith::cli
