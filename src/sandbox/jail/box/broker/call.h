#pragma once

#include <linux/seccomp.h>

#include <cstdint>

#include "base/fd.h"
#include "sandbox/jail/box/caller.h"

namespace smith::jail {

/// A system call that waits for the broker. It gets exactly one of the three answers.
class BrokeredCall {
 public:
  BrokeredCall(int listener, const seccomp_notif& request)
      : listener_(listener), request_(request), caller_(request.pid) {}

  [[nodiscard]] int number() const { return request_.data.nr; }
  [[nodiscard]] uint64_t argument(size_t index) const { return request_.data.args[index]; }
  [[nodiscard]] const Caller& caller() const { return caller_; }
  [[nodiscard]] pid_t thread() const { return static_cast<pid_t>(request_.pid); }
  [[nodiscard]] pid_t process() const;
  /// While it waits, its ids cannot have passed to another process.
  [[nodiscard]] bool is_waiting() const;

  /// The kernel makes the call, under the jail's Landlock rules. It reads the arguments again, so this answer is only
  /// for calls that those rules guard.
  void leave_to_kernel() const;
  /// The call returns 0, or fails with `error`.
  void finish(int error) const;
  /// The call returns a copy of `file`, or fails with `errno` if that is not open. `flags` are those of `open`.
  void give(const Fd& file, int flags) const;

 private:
  int listener_;
  seccomp_notif request_;
  Caller caller_;
};

}  // namespace smith::jail
