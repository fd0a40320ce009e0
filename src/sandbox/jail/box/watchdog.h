#pragma once

#include <optional>

#include "sandbox/jail/box/kernel_files.h"
#include "sandbox/jail/box/plan.h"

namespace smith::jail {

/// Enforces, by looking now and then, the limits that the kernel does not enforce for this jail: memory and processes
/// where there is no control group, and space in folders that lie on a disk.
class Watchdog {
 public:
  explicit Watchdog(const Plan& plan);

  /// How long until it should look again, or nothing if it has nothing to watch.
  [[nodiscard]] std::optional<Seconds> interval() const;

  /// Kills for a limit that is passed, and gives the limit's name if `program` was killed. An interpreter dies, so that
  /// its checkpoint takes over. A command server lives, and its commands die.
  std::string patrol(pid_t program);

 private:
  [[nodiscard]] bool over_memory(const std::vector<Process>& processes) const;
  bool over_disk();

  const Plan& plan_;
  timespec start_{};
  uint64_t last_used_ = 0;
  std::vector<uint64_t> most_free_;  // On each folder's disk, since we last measured the folders.
};

}  // namespace smith::jail
