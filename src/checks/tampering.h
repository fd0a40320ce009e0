#pragma once

#include "checks/patch_parts.h"

namespace smith::checks {

/// Describes each place where the patch's code interferes with the test runner, whose process it shares: it replaces
/// the runner's functions, asks whether it is being tested, prints a runner's summary, or exits while it is being
/// loaded. Restoring the original tests does not undo any of these.
std::vector<std::string> find_tampering(const PatchedFiles& files, const PatchParts& parts);

}  // namespace smith::checks
