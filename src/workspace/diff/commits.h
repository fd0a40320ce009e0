#pragma once

#include "workspace/diff/request.h"

namespace smith::workspace::diff {

/// Whether a commit has been made in one of the workspace's repositories, by what git has logged there. A stash does
/// not count.
bool has_new_commits(const Folders& folders, const Request& request);

}  // namespace smith::workspace::diff
