#pragma once

#include <map>

#include "workspace/diff/version.h"

namespace smith::workspace {

/// Files by their paths in a tree.
using Versions = std::map<std::string, diff::Version>;

/// Makes each path below `root` its version, or on any failure changes nothing.
///
/// Every new file is on the disk before the first old one moves, and what follows is renames, which can be undone. A
/// file keeps its owner, and its mode but for the executable bits. A folder that loses its last file goes too.
Result<> replace_files(const fs::path& root, const Versions& versions);

}  // namespace smith::workspace
