#pragma once

#include <sys/types.h>

#include <chrono>
#include <set>

#include "base/deadline.h"

namespace smith::jail {

/// Keeps a jail's processes stopped for as long as `smith` is stopped, since `smith` enforces their time limits.
/// It belongs to the supervisor, which keeps running and so can still end the jail if `smith` is killed meanwhile.
class Suspender {
 public:
  /// `smith_stat` is described at `kSmithStatFd`. The process `exempt` is never stopped.
  Suspender(int smith_stat, pid_t exempt) : smith_stat_(smith_stat), exempt_(exempt) {}

  /// Stops or continues the jail's processes if that is due. Gives the longest wait before the next call.
  std::chrono::milliseconds follow_smith();

 private:
  void stop_jail();

  int smith_stat_;
  pid_t exempt_;
  bool suspended_ = false;
  std::set<pid_t> stopped_;
  Clock::time_point looked_at_ = Clock::now();
};

}  // namespace smith::jail
