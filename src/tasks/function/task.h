#pragma once

#include "session/task.h"
#include "tasks/function/spec.h"

namespace smith::functions {

/// Whether the tests are known to be Python. Finding out starts an interpreter before the model is asked.
enum class TestSyntax { unchecked, checked };

/// A function to write. Its one tool is `run_tests`.
session::Task new_task(session::TaskInfo info, const FunctionSpec& task, TestSyntax syntax);

}  // namespace smith::functions
