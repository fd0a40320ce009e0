#pragma once

#include <mutex>

#include "sandbox/jail/box.h"

namespace smith::jail {

/// A program of ours that has done its starting up outside any jail, and forks into a new one for each launch. It must
/// call `fork_jails` (see box/forks.h). It is told nothing of any launch, so one fork can learn nothing of another.
///
/// Any thread may use it. Destruction waits until its jails have ended and tidied up.
class Template {
 public:
  /// Starts `program`, which is in the host's paths, and does not wait for it.
  explicit Template(const Program& program);

  /// A fork that does the work of a `smith-box`. Nothing is waited for, so a template that could not start may show
  /// only as a box that has gone.
  Result<std::unique_ptr<Box>> fork_box(const Deadline& deadline) const;

 private:
  [[nodiscard]] Fd take_idle_keeper() const;

  Result<std::unique_ptr<Box>> process_;
  Fd offers_;  ///< Closed first, which ends the idle keepers.
  mutable std::mutex taking_;
};

}  // namespace smith::jail
