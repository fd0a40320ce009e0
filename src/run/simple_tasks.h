#pragma once

#include <memory>
#include <string>

#include "run/task.h"
#include "tasks/mbpp_task.h"

/// The tasks that need no workspace.
namespace smith::run {

/// Whether the tests are known to be Python. Finding out starts an interpreter before the model is asked.
enum class TestSyntax { unchecked, checked };

/// A function to write. Its one tool is `run_tests`.
std::unique_ptr<Task> new_mbpp_task(tasks::MbppTask task, TestSyntax syntax = TestSyntax::unchecked);

/// A question that is answered by computing. It has no check.
std::unique_ptr<Task> new_question_task(std::string goal);

}  // namespace smith::run
