#pragma once

#include "jail/tree_folder.h"

/// The folders in our cache that workspaces lie in.
namespace smith::workspace {

/// A new, empty and private one, for a `SharedTree` to take over.
Result<jail::TreeFolder> new_tree_folder();

/// Removes those that a crash left, and gives their number. One in use, by any process, stays.
Result<size_t> clear_dead_workspaces();

}  // namespace smith::workspace
