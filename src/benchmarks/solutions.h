#pragma once

#include "benchmarks/benchmark.h"

/// Grading for benchmarks whose predictions are rows of `{task_id, solution}`.
namespace smith::benchmarks {

/// Reads the member `task_id`, which files hold as an integer or a string.
Result<std::string> read_task_id(const Json& row);

/// Makes the folder of `smith grade --out`. If that is not possible, it is an input error.
Result<> make_out_folder(const fs::path& out);

class SolutionSuite : public eval::Suite {
 public:
  /// Writes predictions.jsonl.
  Result<> write_predictions(const eval::Evaluation& evaluation) const override;

  /// The data set's own solution, for `--predictions gold`.
  [[nodiscard]] virtual Result<std::string> reference_solution(const std::string& id) const = 0;

  /// `smith grade` calls this in place of `check`, since it runs no task.
  virtual Result<> prepare_grading(const Deadline& /*deadline*/) { return {}; }

  /// Converts between our id of a task and the `task_id` that the benchmark's own tools use in predictions.
  [[nodiscard]] virtual Json official_id(const std::string& id) const { return id; }
  [[nodiscard]] virtual std::string own_id(const std::string& official) const { return official; }
};

using SolutionSuiteOpener = std::function<Result<std::unique_ptr<SolutionSuite>>(const SuiteRequest&)>;

/// Gives a `Benchmark::grade` that passes each solution to the suite that `open` makes. A task that was asked for by
/// its id and has no prediction is graded with an empty solution.
decltype(Benchmark::grade) solution_grader(SolutionSuiteOpener open);

}  // namespace smith::benchmarks
