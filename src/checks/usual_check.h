#pragma once

#include <string>

#include "base/files.h"

namespace smith::checks {

/// The command that usually tests a project like the one at `root`, by the files at its top. Empty if none is known.
/// It is a text of ours, never one of the project's.
std::string usual_check(const fs::path& root);

}  // namespace smith::checks
