#pragma once

#include "eval/task_result.h"
#include "tasks/function/assert_runner.h"

namespace smith::mbpp {

/// A row of the data set, with what a model may not see: every assert, and the reference solution.
struct Row {
  functions::FunctionSpec task;
  std::string reference;
  std::string plus_script;  ///< The further test cases of MBPP+. It is empty for MBPP.
};

/// The memory limit for a script of MBPP+. One reference solution needs over half of it.
inline constexpr int64_t kPlusMemoryMb = 4096;

/// Reads a data file. The error for a bad or repeated row names its line and field.
Result<std::vector<Row>> read_rows(const fs::path& path, bool is_plus);

/// An input error if the sandbox's Python cannot import numpy, which the scripts of MBPP+ need.
Result<> check_plus_can_run(const sandbox::Setup& setup, const Deadline& deadline);

/// Runs all of a row's tests on `result.solution`, and sets the result's status, reason and `refused`. An error means
/// that the sandbox failed or that the deadline passed.
Result<> grade_row(const Row& row, const sandbox::Setup& setup, eval::TaskResult& result, const Deadline& deadline);

}  // namespace smith::mbpp
