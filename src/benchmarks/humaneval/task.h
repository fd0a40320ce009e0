#pragma once

#include "tasks/function/task.h"

namespace smith::humaneval {

/// Twice MBPP's, since a prompt and an answer are about twice as long.
inline const Limits kHumanEvalLimits{.steps = 10, .input_tokens = 12'000, .output_tokens = 3'000, .seconds = 240};

/// All that the run of a task is given, and its `TaskInfo::definition`.
struct Prompt {
  std::string id;
  std::string code;  ///< A module that ends with the wanted function's `def` line and docstring.
  std::string entry_point;
  std::vector<std::string> examples;  ///< Asserts that were read from that docstring.

  static constexpr auto fields() {
    return std::tuple{schema::required("task_id", &Prompt::id), schema::required("prompt", &Prompt::code),
                      schema::required("entry_point", &Prompt::entry_point),
                      schema::optional("examples", &Prompt::examples)};
  }
};

/// An input error if the prompt does not define its entry point.
Result<functions::FunctionSpec> spec_of_prompt(const Prompt& prompt);

Result<session::Task> task_of_prompt(const Prompt& prompt, const std::string& benchmark);

}  // namespace smith::humaneval
