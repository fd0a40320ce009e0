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

}  // namespace smith::workspace::diff
