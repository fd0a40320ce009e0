#pragma once

#include "schema/json.h"
#include "tasks/function/task.h"

namespace smith::mbpp {

inline const Limits kMbppLimits{.steps = 10, .input_tokens = 6'000, .output_tokens = 1'500, .seconds = 120};

/// Reads the evaluator's form, or a row of the original or the sanitized data set. Errors give the field's path.
Result<functions::FunctionSpec> read_mbpp_task(const Json& json);

session::Task new_mbpp_task(const functions::FunctionSpec& task,
                            functions::TestSyntax syntax = functions::TestSyntax::unchecked);

}  // namespace smith::mbpp
