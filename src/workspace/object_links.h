#pragma once

#include "jail/policy.h"
#include "workspace/survey.h"

/// A stand-in for .git borrows the user's objects by a name in our `store`. Their own path will not do: in a jail that
/// may be the workspace's, where git must be able to write.
namespace smith::workspace {

/// Makes those names, as links for a jail that has no mounts, and points the stand-ins at them.
Result<> link_objects(Survey& survey, const fs::path& store);

/// Shows the objects by those names.
std::vector<jail::Mount> object_mounts(const Survey& survey, const fs::path& store);

}  // namespace smith::workspace
