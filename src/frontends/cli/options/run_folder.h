#pragma once

#include "base/files.h"

namespace smith::cli {

/// A run is named by its folder, by a file in that folder, or by its name in the state folder. `last` is the newest
/// run of the project that we are in, unless a run's folder here has that name.
Result<fs::path> folder_of_run(const fs::path& run);

}  // namespace smith::cli
