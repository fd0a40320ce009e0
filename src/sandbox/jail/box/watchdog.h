#pragma once

#include <optional>

#include "sandbox/jail/box/kernel_files.h"
#include "sandbox/jail/box/plan.h"

namespace smith::jail {

/// Pages that they share count once.
bool take_more_memory_than(int64_t megabytes, const std::vector<Process>& processes);

/// Enforces, by polling, the limits that the kernel does not enforce for this jail: memory and processes
/// where there is no control group, and space in folders that lie on a disk.
class Watchdog {
 public:
  explicit Watchdog(const Plan& plan);

  /// How long until it should look again, or nothing if it has nothing to watch.
  [[nodiscard]] std::optional<Seconds> interval() const;

  /// If a limit is passed, kills an interpreter, so that its checkpoint takes over, or else the commands that `program`
  /// has started. Returns the limit's name if `program` itself was killed.
  std::string enforce(pid_t program);

 private:
  bool over_disk();

  const Plan& plan_;
  timespec start_{};
  uint64_t last_used_ = 0;
  std::vector<uint64_t> most_free_;  // On each folder's disk, since we last measured the folders.
};

}  // namespace smith::jail
