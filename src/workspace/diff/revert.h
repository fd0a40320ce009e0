#pragma once

#include "workspace/diff/request.h"

namespace smith::workspace::diff {

/// Takes back each change to the workspace that a patch would hold, but not the set-up's.
Result<> revert_all(const Folders& folders, const Request& request);

}  // namespace smith::workspace::diff
