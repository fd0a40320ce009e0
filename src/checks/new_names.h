#pragma once

#include "checks/patch_parts.h"
#include "checks/test_log.h"

namespace smith::checks {

/// Whether each failure of a run on the old code only says that a function, a parameter or a module is missing, which
/// the patch adds. Any test of a new name fails so, whether or not there was a bug.
bool fails_only_for_new_names(const TestLog& log, const PatchedFiles& files, const PatchParts& parts);

}  // namespace smith::checks
