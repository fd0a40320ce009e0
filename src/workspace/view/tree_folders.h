#pragma once

#include "sandbox/jail/tree_folder.h"

/// The folders that workspaces lie in.
namespace smith::workspace {

/// What holds them: our cache, or this user's folder under SMITH_SCRATCH. It may not exist yet.
fs::path scratch_folder();

/// A new, empty and private one, for a `SharedTree` to take over.
Result<jail::TreeFolder> new_tree_folder();

/// Removes those that a crash left, and gives their number. One in use, by any process, stays.
Result<size_t> clear_dead_workspaces();

}  // namespace smith::workspace
