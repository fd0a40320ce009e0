#pragma once

#include <set>
#include <string>

#include "workspace/diff/request.h"

/// Putting a patch that `find_changes` made into a fresh workspace.
namespace smith::workspace::diff {

/// Makes the project's files exactly what applying `patch` to the user's tree would give.
Result<> apply_to_workspace(const Folders& folders, std::string_view patch);

/// The same for a patch that an earlier process saved. A file that it does not name stays as the set-up left it, and
/// one that it does may have been compared with either the user's version or the set-up's.
Result<> restore_saved(const Folders& folders, std::string_view patch);

/// The files of a saved patch that are no longer as it expects them.
Result<std::vector<std::string>> find_outdated(const Folders& folders, std::string_view patch);

/// The folders that a patch moves files out of, to the same places below another folder.
std::set<std::string> moved_folders(std::string_view patch);

}  // namespace smith::workspace::diff
