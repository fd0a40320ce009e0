#pragma once

#include "checks/patch_parts.h"
#include "workspace/view/project.h"

namespace smith::checks {

/// Describes each part of a patch that would act outside the sandbox once the patch is applied: a git hook, a file that
/// a hook runs, a file of git's settings, or a link that leads out of the tree.
std::vector<std::string> find_host_effects(const PatchedFiles& files, const workspace::Project& project,
                                           const Deadline& deadline);

}  // namespace smith::checks
