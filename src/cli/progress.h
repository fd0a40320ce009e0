#pragma once

#include "local/progress.h"

namespace smith::cli {

/// Shows notices and downloads on standard error: a bar on a terminal, and elsewhere a line for each quarter.
Progress progress_on_stderr();

}  // namespace smith::cli
