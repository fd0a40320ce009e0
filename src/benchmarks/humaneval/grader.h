#pragma once

#include "benchmarks/humaneval/task.h"
#include "eval/task_result.h"

namespace smith::humaneval {

/// A row of the data, with what a model may not see. It has either `test` or `inputs`.
struct Exercise {
  Prompt prompt;
  std::string reference;  ///< The canonical solution after its prompt, or empty.
  std::string test;       ///< It defines `check(candidate)`.
  /// A row in EvalPlus's own format, as its text: only Python reads its integers exactly, since they have any size.
  std::string inputs;
  std::string inputs_digest;
  bool is_plus = false;
};

/// The memory that a solution may take. EvalPlus allows this much, and HumanEval's package has no limit.
inline constexpr int64_t kSolutionMemoryMb = 4096;

/// Reads a data file. The error for a bad or repeated row names its line and field.
Result<std::vector<Exercise>> read_exercises(const fs::path& path, bool is_plus);

/// The setup of the interpreters that run a data set's code, or grade a solution.
sandbox::Setup grading_setup(sandbox::Setup setup, bool is_plus);

/// What the official package must append to the prompt to get `solution`, which is a whole program. If that does not
/// begin with the prompt, it defines the function again.
std::string completion_of(const Prompt& prompt, const std::string& solution);

/// Sets the status and the reason of `result`. `python` must be fresh. An error means that the sandbox or the
/// reference solution failed.
Result<> grade_exercise(const Exercise& exercise, sandbox::Python& python, eval::TaskResult& result,
                        const Deadline& deadline);

}  // namespace smith::humaneval
