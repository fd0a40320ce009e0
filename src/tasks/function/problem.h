#pragma once

#include "protocol/problem.h"
#include "tasks/function/spec.h"

namespace smith::functions {

/// `manual` is the manual of the task's tools.
Problem function_problem(const FunctionSpec& task, const std::string& manual);

}  // namespace smith::functions
