#pragma once

#include <optional>
#include <set>
#include <string>

#include "base/files.h"
#include "eval/task_result.h"
#include "protocol/problem.h"

namespace smith::eval {

/// Why a try that ran out of a budget says nothing about the model, so that the task is not graded.
enum class RetryReason {
  server_silent,  ///< Its time or tokens went on requests that the server did not answer.
  request_lost,   ///< The budget was also charged for a request that was lost when its process ended.
  cost_lost,      ///< Its money went on such requests or on earlier tries, so another try would have none either.
};

/// What the journals in a task's folder say. Each try is a run, in try-1, try-2 and so on.
struct Tries {
  int64_t count = 0;
  Spending spent;  ///< The total over all tries.
  double earlier_cost_usd = 0;
  std::string damage;  ///< Why one of the journals cannot be read whole, if so. Then `spent` may be too low.

  // The rest describes the latest try.
  int64_t steps = 0;
  std::optional<RetryReason> retry_reason;
  bool can_go_on = false;
  bool has_begun = false;         ///< Its journal has a first line.
  std::set<std::string> dropped;  ///< The parameters that a server refused.
  std::string last_failure;       ///< Why a request last failed.

  /// The ceilings of the latest try. Money counts over all tries.
  [[nodiscard]] Limits limits(const Limits& usual) const;
  /// Makes the next try the latest.
  void begin_another();
};

fs::path try_folder(const fs::path& task_folder, int64_t number);

/// A try with a damaged journal cannot go on, and has spent what its other lines show, or its report.
Tries read_tries(const fs::path& task_folder);

/// Fills in the members of `result` that the journals decide. `folder` is the evaluation's.
Tries count_tries(const fs::path& folder, TaskResult& result);

}  // namespace smith::eval
