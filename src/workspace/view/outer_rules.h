#pragma once

#include <string>

#include "base/files.h"

namespace smith::workspace {

/// The .gitignore files from `top` down to the folder above `root`, as rules that hold from `root`. Empty if they
/// ignore `root` itself, which is then no part of that work tree.
std::string outer_ignore_rules(const fs::path& top, const fs::path& root);

}  // namespace smith::workspace
