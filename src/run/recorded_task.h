#pragma once

#include <memory>

#include "base/progress.h"
#include "contract/event.h"
#include "run/task.h"

namespace smith::run {

/// Makes a run's task again, from the first line of its journal. `progress` is for what it may have to download.
Result<std::unique_ptr<Task>> recorded_task(const event::RunStarted& started, const Progress& progress);

}  // namespace smith::run
