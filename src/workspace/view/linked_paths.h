#pragma once

#include <set>

#include "base/files.h"

namespace smith::workspace {

/// The user's other paths for the real folder `root`, through a symbolic link on the way to their home or their
/// current folder. Build folders and installs that were made there name the tree by one of these.
std::set<fs::path> linked_paths_of(const fs::path& root);

}  // namespace smith::workspace
