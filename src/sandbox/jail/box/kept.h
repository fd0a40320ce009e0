#pragma once

#include <sys/types.h>

#include <vector>

#include "sandbox/jail/policy.h"

namespace smith::jail {

/// Whether `pid` is a child of this process that has not ended.
bool is_living_child(pid_t pid);

/// The processes that init holds for `Jail::keep`. Each is stopped, and leads a process group of its own, so that it
/// outlives the program's group.
class KeptProcesses {
 public:
  /// `policy` must outlive it.
  explicit KeptProcesses(const Policy& policy) : policy_(policy) {}

  /// `pid` is a living child that has not called exec.
  bool keep(pid_t pid);
  /// Kills it, if it is kept.
  bool drop(pid_t pid);
  /// Lets `pid` go on, if it is kept. All the others are stopped again, in case the program has continued one.
  void release(pid_t pid);
  /// For a child that has been reaped, whose pid may be used again.
  void forget(pid_t pid) { std::erase(pids_, pid); }

 private:
  const Policy& policy_;
  std::vector<pid_t> pids_;  ///< The oldest is first.
};

}  // namespace smith::jail
