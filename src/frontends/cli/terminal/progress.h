#pragma once

#include "base/progress.h"

namespace smith::cli {

/// Shows notices and downloads on standard error: a bar on a terminal, and elsewhere a line for each quarter.
/// Any thread may use it.
Progress progress_on_stderr();

/// From now on, those show only the notices that begin with "warning:".
void hide_progress();

}  // namespace smith::cli
