#pragma once

#include "base/deadline.h"
#include "base/files.h"
#include "workspace/diff/changes.h"

namespace smith::workspace {

/// Applies a patch to the user's own tree: all of it, or on any failure none.
///
/// `files` are the files of the patch as it was made. It is refused, as an input error, if one of them has changed
/// since, or if it now touches another. Git runs in a jail, on copies of those files alone. No link is followed.
/// The files that it replaces or deletes are first copied to the folder `originals`.
Result<> apply_to_tree(const fs::path& root, const std::string& patch, const std::vector<diff::ChangedFile>& files,
                       const fs::path& originals, const Deadline& deadline);

}  // namespace smith::workspace
