#pragma once

#include <memory>

#include "contract/event.h"
#include "run/swebench_image.h"
#include "run/task.h"

namespace smith::run {

/// Makes a run's task again, from the first line of its journal. `images` is for one that has an image.
Result<std::unique_ptr<Task>> recorded_task(const event::RunStarted& started, const ImageSource& images);

}  // namespace smith::run
