#pragma once

#include "checks/patch_parts.h"
#include "checks/test_log.h"

namespace smith::checks {

/// Whether every failure on the old code only says that a function, parameter or module which the patch adds is
/// missing. Any test of a new name fails in this way, so such a failure does not show that there was a bug.
bool fails_only_for_new_names(const TestLog& log, const PatchedFiles& files, const PatchParts& parts);

}  // namespace smith::checks
