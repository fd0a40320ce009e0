#pragma once

#include <string>
#include <vector>

#include "protocol/problem.h"
#include "schema/json.h"

namespace smith::mbpp {

inline const Limits kMbppLimits{.steps = 10, .input_tokens = 6'000, .output_tokens = 1'500, .seconds = 120};

/// A function to write, and asserts about it. It holds no reference solution.
struct MbppTask {
  std::string id;
  std::string description;
  std::string function;   ///< The wanted function's name.
  std::string signature;  ///< Its `def` line.
  std::vector<std::string> imports;
  std::string setup;  ///< Runs between the solution and the asserts.
  std::vector<std::string> tests;
};

/// Reads the evaluator's form, or a row of the original or the sanitized data set. Errors give the field's path.
Result<MbppTask> read_mbpp_task(const Json& json);

/// `manual` is the manual of the task's tools.
Problem mbpp_problem(const MbppTask& task, const std::string& manual);

}  // namespace smith::mbpp
