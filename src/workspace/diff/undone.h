#pragma once

#include "workspace/diff/request.h"

namespace smith::workspace::diff {

struct Change {
  std::string path;
  Version before;
  Version after;
};

/// The encoded paths of the files in which the workspace has discarded all of the user's uncommitted or unstaged work,
/// as `git stash`, `checkout`, `reset` and `clean` do. A file that only moved does not count, nor does an unresolved
/// conflict. A work tree whose last commit cannot be read is skipped.
Result<std::vector<std::string>> find_undone(const std::vector<Change>& changes, const Folders& folders,
                                             const Request& request);

/// A folder of the store with files as they were before the model's changes were applied to them, and the file that
/// lists their paths. Those changes are uncommitted too, but are not the user's work.
inline constexpr const char* kBeforeApplied = "before-applied";
inline constexpr const char* kAppliedPaths = "applied-paths";

}  // namespace smith::workspace::diff
