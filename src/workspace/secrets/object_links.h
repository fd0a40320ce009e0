#pragma once

#include "sandbox/jail/policy.h"
#include "workspace/view/options.h"
#include "workspace/view/survey.h"

/// A stand-in for .git does not borrow the user's own objects, but a folder of objects in our `store`. That folder has
/// what the branches, the tags, HEAD, the index and an operation under way lead to, with a placeholder for each version
/// of a hidden file. Trees and commits are untouched, so their ids stay. The host's git does the work, in a jail.
namespace smith::workspace {

/// Makes those folders, and points the survey's stand-ins at them. A bare repository in the tree has no stand-in, so
/// its objects become a secret of the survey if they may hold one. Gives warnings for the user.
Result<std::vector<std::string>> filter_objects(Survey& survey, const Secrets& secrets, const Options& options,
                                                const fs::path& store, const Deadline& deadline);

/// The mounts that show those folders in a jail.
std::vector<jail::Mount> object_mounts(const Survey& survey, const fs::path& store);

}  // namespace smith::workspace
