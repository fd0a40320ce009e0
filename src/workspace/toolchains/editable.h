#pragma once

#include <string>
#include <vector>

#include "base/files.h"

namespace smith::workspace {

/// The folders of the project at `root`, relative to it, that `pip install -e` or its like has put on the import path
/// of a Python. `installed` holds the folders of those Pythons: each `lib`, or pyenv's `versions`.
std::vector<std::string> editable_folders(const fs::path& root, const std::vector<std::string>& installed);

}  // namespace smith::workspace
