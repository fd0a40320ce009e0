#pragma once

#include "base/progress.h"

namespace smith::cli {

/// Shows notices and downloads on standard error: a bar on a terminal, and elsewhere a line for each quarter.
/// Any thread may use it.
Progress progress_on_stderr();

}  // namespace smith::cli
