#pragma once

#include <string>

#include "sandbox/jail/box/broker/sockets.h"
#include "sandbox/jail/box/broker/terminals.h"

namespace smith::jail {

/// With no namespaces, /proc, /dev/pts, /dev/shm and sockets are shared with the user's other programs, and Landlock
/// cannot tell a jail's own from theirs. So it grants none, and the jail's first process opens the jail's own for it.
class Broker {
 public:
  /// It must be made before the program starts. `plan` must outlive it.
  explicit Broker(const Plan& plan);

  static bool answers(const seccomp_data& call);
  void answer(const BrokeredCall& call);
  /// Adds a line to the standard error of a program that has failed, if it was refused TCP. Programs often hide that.
  void explain_failure() const;

 private:
  void open(const BrokeredCall& call, const std::string& path, int flags, mode_t mode);
  void link(const BrokeredCall& call, const std::string& from, const std::string& to) const;
  void unlink(const BrokeredCall& call, const std::string& path, int flags) const;

  Fd shared_memory_;  ///< The jail's own folder, which stands in for /dev/shm.
  Fd standard_error_;
  bool has_refused_tcp_ = false;
  Terminals terminals_;
  UnixSockets sockets_;
};

/// Kills the jail's other processes. Call it before the process `broker` ends, or they would see each `open` fail in
/// their last moment, and might print that.
void kill_callers_of(pid_t broker);

}  // namespace smith::jail
