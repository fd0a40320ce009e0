#pragma once

#include "benchmarks/benchmark.h"

/// Grading for benchmarks whose predictions are rows of `{task_id, solution}`.
namespace smith::benchmarks {

/// Reads a task's id, which files hold as an integer or a string.
Result<std::string> read_task_id(const Json& row, const char* name = "task_id");

/// Reads a member that holds a solution. Null is how an agent says that it found none.
Result<std::string> read_solution_member(const Json& row, const char* name);

/// Makes the folder of `smith grade --out`. If that is not possible, it is an input error.
Result<> make_out_folder(const fs::path& out);

/// An input error if the sandbox's Python cannot import numpy, which the tests of the benchmark `title` need.
Result<> require_numpy(std::string_view title, const sandbox::Setup& setup, const Deadline& deadline);

class SolutionSuite : public eval::Suite {
 public:
  /// Writes predictions.jsonl.
  Result<> write_predictions(const eval::Evaluation& evaluation) const override;

  /// The data set's own solution, for `--predictions gold`.
  [[nodiscard]] virtual Result<std::string> reference_solution(const std::string& id) const = 0;

  /// The solution in a row of predictions, whose task is `id`. It is empty if the agent found none.
  [[nodiscard]] virtual Result<std::string> read_solution(const Json& row, const std::string& id) const;
  /// The members that a row of predictions has beside `task_id`.
  [[nodiscard]] virtual Json write_solution(const eval::TaskResult& result) const;

  /// `smith grade` calls this in place of `check`, since it runs no task.
  virtual Result<> prepare_grading(const Deadline& /*deadline*/) { return {}; }

  /// Converts between our id of a task and the `task_id` that the benchmark's own tools use in predictions.
  [[nodiscard]] virtual Json official_id(const std::string& id) const { return id; }
  [[nodiscard]] virtual std::string own_id(const std::string& official) const { return official; }
};

using SolutionSuiteOpener = std::function<Result<std::unique_ptr<SolutionSuite>>(const SuiteRequest&)>;

/// Gives a `Benchmark::grade` that passes each solution to the suite that `open` makes. A task that was asked for by
/// its id and has no prediction is graded with an empty solution. Several rows for a task are its samples.
decltype(Benchmark::grade) solution_grader(SolutionSuiteOpener open);

}  // namespace smith::benchmarks
