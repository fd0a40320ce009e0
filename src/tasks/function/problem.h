#pragma once

#include "session/task.h"
#include "tasks/function/spec.h"

namespace smith::functions {

Problem function_problem(const FunctionSpec& task, const session::Briefing& briefing);

}  // namespace smith::functions
