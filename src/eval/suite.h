#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "eval/folder.h"
#include "protocol/problem.h"
#include "session/task.h"

namespace smith::eval {

struct SuiteInfo {
  std::string name;              ///< The benchmark's name.
  Limits limits;                 ///< A task's default budget.
  std::vector<std::string> ids;  ///< The ids of all tasks, in the order of the data.
  Json settings;                 ///< What must not change during an evaluation, such as digests of data and prompt.
  bool has_workspaces = false;   ///< Whether a task needs a workspace from its start, before its first step.
  uint64_t test_run_bytes = 0;   ///< The memory to allow for each test run, or 0 if that is little.
  std::string budget_warning;    ///< What to know before spending, if the user has not replaced the default budget.
};

/// Digests for `SuiteInfo::settings`. `content` should not depend on the format of the data's file.
std::string digest_of_data(size_t tasks, std::string_view content);
std::string digest_of_prompt(std::string_view system_prompt, std::string_view statement);

/// The tasks of one data file, with their grader. This is all that an evaluation knows of a benchmark.
/// After `check`, any number of threads may use it.
class Suite {
 public:
  virtual ~Suite() = default;

  [[nodiscard]] virtual const SuiteInfo& info() const = 0;

  /// Fails if these tasks cannot be run or graded on this machine. It is called before anything is spent.
  virtual Result<> check(std::span<const std::string> /*ids*/, const Deadline& /*deadline*/) { return {}; }

  /// Downloads what a task needs. The download stays on this machine while the pointer lives.
  [[nodiscard]] virtual Result<std::shared_ptr<void>> fetch(const std::string& /*id*/,
                                                            const Deadline& /*deadline*/) const {
    return nullptr;
  }

  /// Comes after `fetch`, and before anything is spent on a task or any answer to it is graded. If no answer could be
  /// judged, it sets the result's status to `skipped`, with the reason.
  virtual Result<> screen(TaskResult& /*result*/, const Deadline& /*deadline*/) const { return {}; }

  /// The task with only what the model may see.
  [[nodiscard]] virtual Result<session::Task> new_task(const std::string& id) const = 0;

  /// Grades `result.solution`, which `model` wrote, and sets the result's status, reason and flags. An error means
  /// that the solution could not be graded.
  virtual Result<> grade(TaskResult& result, const std::string& model, const Deadline& deadline) const = 0;

  /// Writes the graded solutions into the evaluation's folder, in the formats of the benchmark's own tools.
  virtual Result<> write_predictions(const Evaluation& evaluation) const = 0;
};

}  // namespace smith::eval
