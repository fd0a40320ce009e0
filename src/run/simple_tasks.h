#pragma once

#include <memory>
#include <string>

#include "run/task.h"
#include "tasks/mbpp_task.h"

/// The tasks that need no workspace.
namespace smith::run {

/// A function to write. Its one tool is `run_tests`.
std::unique_ptr<Task> new_mbpp_task(tasks::MbppTask task);

/// A question that is answered by computing. It has no check.
std::unique_ptr<Task> new_question_task(std::string goal);

}  // namespace smith::run
