#pragma once

#include "workspace/diff/request.h"

namespace smith::workspace::diff {

struct Change {
  std::string path;
  Version before;
  Version after;
};

/// The paths, through `encode_path`, at which a change takes back all that the user had not committed, or all that they
/// had not staged, as `git stash`, `checkout`, `reset` and `clean` do. A file that only moved does not count. Nothing
/// is found in a work tree whose last commit cannot be read.
Result<std::vector<std::string>> find_undone(const std::vector<Change>& changes, const Folders& folders,
                                             const Request& request);

}  // namespace smith::workspace::diff
