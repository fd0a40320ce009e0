#pragma once

#include <memory>

#include "benchmarks/swebench/image.h"
#include "protocol/event.h"
#include "session/task.h"

namespace smith::benchmarks {

/// Makes a run's task again, from the first line of its journal. `images` is for one that has an image.
Result<session::Task> recorded_task(const event::RunStarted& started, const swebench::ImageSource& images);

}  // namespace smith::benchmarks
