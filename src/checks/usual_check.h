#pragma once

#include <string>

#include "base/files.h"

namespace smith::checks {

/// The command that usually tests a project like the one at `root`, judging by its manifests and main language. Empty
/// if none is known. The command comes from our own table, and never holds text from the project.
std::string usual_check(const fs::path& root);

}  // namespace smith::checks
