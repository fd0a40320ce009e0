#pragma once

#include <memory>

#include "benchmarks/benchmark.h"
#include "benchmarks/swebench/official/instance.h"
#include "session/task.h"

namespace smith::swebench {

inline const Limits kSwebenchLimits{.steps = 30, .input_tokens = 300'000, .output_tokens = 10'000, .seconds = 900};

/// All that the run of a SWE-bench task is given, and its `TaskInfo::definition`. An evaluation gives only the issue.
struct SwebenchGoal {
  Issue issue;
  std::string hints;
  std::optional<Tests> tests;  ///< `run_tests` runs them, and they verify the answer.
  std::string needs_network;   ///< Why the tests need the network, if they do.

  static constexpr auto fields() {
    return std::tuple{schema::required("issue", &SwebenchGoal::issue), schema::optional("hints", &SwebenchGoal::hints),
                      schema::optional("tests", &SwebenchGoal::tests),
                      schema::optional("needs_network", &SwebenchGoal::needs_network)};
  }
};

/// Reads a task file, including its tests and hints. An input error names the field.
Result<SwebenchGoal> read_swebench_goal(const Json& file);

/// Work on the repository of the issue's image, which `prepare` pulls. Its git history ends at the present commit.
session::Task new_swebench_task(SwebenchGoal goal, benchmarks::Context context);

}  // namespace smith::swebench
