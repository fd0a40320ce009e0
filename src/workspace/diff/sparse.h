#pragma once

#include "workspace/diff/request.h"

namespace smith::workspace::diff {

/// Removes from `paths` each file that the user's sparse checkout lacks and that the workspace has just as git stores
/// it. Widening the checkout is no change to the project.
Result<> drop_checked_out(std::vector<std::string>& paths, const Folders& folders, const Request& request);

}  // namespace smith::workspace::diff
