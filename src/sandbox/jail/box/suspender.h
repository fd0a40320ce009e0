#pragma once

#include <sys/types.h>

#include <chrono>
#include <set>

#include "base/deadline.h"

namespace smith::jail {

/// Keeps a jail's processes stopped for as long as `smith` is stopped, since `smith` enforces their time limits.
/// It belongs to the keeper, which stays awake and so can still end the jail if `smith` is killed meanwhile.
class Suspender {
 public:
  /// `supervisor_stat` is described in "sandbox/jail/supervisor.h". The process `spared` is never stopped.
  Suspender(int supervisor_stat, pid_t spared) : supervisor_stat_(supervisor_stat), spared_(spared) {}

  /// Stops or continues the jail's processes if that is due. Gives the longest wait before the next call.
  std::chrono::milliseconds follow_supervisor();

 private:
  void stop_jail();

  int supervisor_stat_;
  pid_t spared_;
  bool suspended_ = false;
  std::set<pid_t> stopped_;
  Clock::time_point looked_at_ = Clock::now();
};

}  // namespace smith::jail
