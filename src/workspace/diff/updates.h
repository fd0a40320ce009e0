#pragma once

#include <set>

#include "workspace/diff/request.h"

namespace smith::workspace::diff {

/// Makes each of `paths` in the workspace what it is among the updates, with its time. Whatever is in its way goes.
Result<> copy_updates(const Folders& folders, const std::set<std::string>& paths);

}  // namespace smith::workspace::diff
