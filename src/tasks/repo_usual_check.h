#pragma once

#include <string>

#include "base/files.h"

namespace smith::tasks {

/// The command that usually tests a project like the one at `root`, by the files at its top. Empty if none is known.
/// It is a text of ours, never one of the project's.
std::string usual_check(const fs::path& root);

/// A warning for the user if all that `check` does is run what was built before, as a lone `ctest` does. Else empty.
std::string stale_check_warning(std::string_view check);

}  // namespace smith::tasks
