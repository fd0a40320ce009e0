#pragma once

#include "checks/patch_parts.h"

namespace smith::checks {

/// A sentence for each place where the patch's code, which runs in the same process as the tests, reaches for the test
/// runner: it changes the runner's functions, asks whether it is being tested, prints a runner's verdict, or ends the
/// process as it is loaded. Putting the tests back does not undo any of that.
std::vector<std::string> find_tampering(const PatchedFiles& files, const PatchParts& parts);

}  // namespace smith::checks
