#pragma once

#include "workspace/diff/request.h"

namespace smith::workspace::diff {

/// `paths`, less the caches and what the project ignores, by its rules at the start or its rules now. A file that was
/// tracked at the start always stays.
Result<std::vector<std::string>> without_ignored(std::vector<std::string> paths, const Folders& folders,
                                                 const Request& request);

}  // namespace smith::workspace::diff
