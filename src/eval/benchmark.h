#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "eval/folder.h"
#include "protocol/problem.h"
#include "session/task.h"

namespace smith::eval {

struct BenchmarkInfo {
  std::string name;
  Limits limits;                 ///< A task's default budget.
  std::vector<std::string> ids;  ///< All of the data's, in its order.
  Json settings;                 ///< What makes it this benchmark and no other: digests of its data and its prompt.
  bool has_workspaces = false;   ///< A task needs one from its start, and not only from its first step.
  uint64_t test_run_bytes = 0;   ///< The memory to allow for each test run, where that is much.
};

/// For `BenchmarkInfo::settings`. `content` is what the tasks are, however their file was saved.
std::string digest_of_data(size_t tasks, std::string_view content);
std::string digest_of_prompt(std::string_view system_prompt, std::string_view statement);

/// A data set, with how its tasks are posed and graded. After `check`, any number of threads may use it.
class Benchmark {
 public:
  virtual ~Benchmark() = default;

  [[nodiscard]] virtual const BenchmarkInfo& info() const = 0;

  /// Finds, before anything is spent, what would keep these tasks from being run or graded here.
  virtual Result<> check(std::span<const std::string> ids, const Deadline& deadline) = 0;

  /// Downloads what a task needs. It stays on this machine while the pointer lives.
  [[nodiscard]] virtual Result<std::shared_ptr<void>> fetch(const std::string& /*id*/,
                                                            const Deadline& /*deadline*/) const {
    return nullptr;
  }

  /// The task as the model may see it.
  [[nodiscard]] virtual Result<session::Task> new_task(const std::string& id) const = 0;

  /// Judges `result.solution`, and sets the status, the reason and the flags. `model` names its author. An
  /// error means that nothing is known of the answer.
  virtual Result<> grade(TaskResult& result, const std::string& model, const Deadline& deadline) const = 0;

  /// Writes the graded answers into the evaluation's folder, in the formats of the benchmark's own tools.
  virtual Result<> write_predictions(const Evaluation& evaluation) const = 0;
};

}  // namespace smith::eval
