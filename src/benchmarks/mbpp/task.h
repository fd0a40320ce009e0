#pragma once

#include <memory>
#include <string>

#include "benchmarks/mbpp/task_file.h"
#include "session/task.h"

namespace smith::mbpp {

/// Whether the tests are known to be Python. Finding out starts an interpreter before the model is asked.
enum class TestSyntax { unchecked, checked };

/// A function to write. Its one tool is `run_tests`.
session::Task new_mbpp_task(const MbppTask& task, TestSyntax syntax = TestSyntax::unchecked);

}  // namespace smith::mbpp
