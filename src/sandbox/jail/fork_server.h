#pragma once

#include "sandbox/jail/box.h"

namespace smith::jail {

/// A program of ours that starts up once, outside any jail, and then forks into a new jail for each launch. The program
/// must call `serve_forks` (see box/fork_loop.h). It never reads a launch's request, so a fork inherits nothing of the
/// others.
///
/// Any thread may use it. The destructor waits until its jails have ended and cleaned up.
class ForkServer {
 public:
  /// Starts `program`, whose paths are the host's, and does not wait for it to be ready.
  explicit ForkServer(const Program& program);

  /// Asks for a fork that acts as a `smith-box`. If the server could not start, the first request to that box fails.
  [[nodiscard]] Result<std::unique_ptr<Box>> fork_box(Box::OnClose on_close, const Deadline& deadline) const;

 private:
  Result<std::unique_ptr<Box>> process_;
};

}  // namespace smith::jail
