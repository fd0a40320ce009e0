#pragma once

#include "checks/patch_parts.h"
#include "workspace/view/project.h"

namespace smith::checks {

/// A sentence for each part of a patch that would act outside the sandbox once it is applied: a hook that the user's
/// git runs, a file that such a hook runs or that git reads its settings from, and a link that leads out of the tree.
std::vector<std::string> find_host_effects(const PatchedFiles& files, const workspace::Project& project,
                                           const Deadline& deadline);

}  // namespace smith::checks
