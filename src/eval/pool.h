#pragma once

#include "eval/job.h"

namespace smith::eval {

/// The progress of this process's tasks, including what earlier processes did of them.
struct Tally {
  int64_t total = 0;
  int64_t passed = 0;
  int64_t failed = 0;
  int64_t errors = 0;
  int64_t skipped = 0;
  int64_t in_flight = 0;
  int64_t queued = 0;  ///< How many of the tasks in flight are waiting for a slot.
  int64_t input_tokens = 0;
  int64_t output_tokens = 0;
  double cost_usd = 0;
  std::optional<double> seconds_left;

  [[nodiscard]] int64_t done() const { return passed + failed + errors + skipped; }
};

/// Gets a pool's progress, from one thread at a time. Each sample counts as a task.
class Watcher {
 public:
  virtual ~Watcher() = default;

  virtual void finished(const TaskResult& result, const Tally& tally) = 0;
  virtual void warn(std::string_view text) = 0;
  /// At the start, and then a few times a second.
  virtual void tick(const Tally& tally) = 0;
};

struct PoolEnd {
  Tally tally;
  int64_t faulty_tasks = 0;  ///< Those that were skipped for a fault in their data, and not for lack of a network.
  bool out_of_money = false;
  std::optional<Error> halted_by;  ///< An interruption, a dead key or server, or a folder that cannot be written.
};

/// Does those of `tasks` that are not graded yet, and publishes each result. For a task that another process is doing
/// it waits, and takes it over if that one dies.
PoolEnd run_pool(const EvalConfig& config, SharedLimits& shared, size_t jobs, std::span<const TaskResult> tasks,
                 Watcher& watcher, const Deadline& until);

}  // namespace smith::eval
