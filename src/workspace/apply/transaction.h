#pragma once

#include <functional>
#include <map>

#include "workspace/diff/version.h"

namespace smith::workspace {

/// Files by their paths in a tree.
using Versions = std::map<std::string, diff::Version>;

/// Makes each path below `root` its version, or on any failure changes nothing.
///
/// Every new file is first written to the folder `staging`, which must be on the tree's file system. If `confirm` then
/// agrees, each takes the place of the old one in a single rename. So a process that is killed leaves every file as it
/// was or as it should be, and leaves `staging`, which the next call removes. A file keeps its owner, and its mode but
/// for the executable bits. A folder that loses its last file goes too.
Result<> replace_files(const fs::path& root, const Versions& versions, const fs::path& staging,
                       const std::function<Result<>()>& confirm);

}  // namespace smith::workspace
