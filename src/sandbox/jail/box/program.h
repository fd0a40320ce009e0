#pragma once

#include "sandbox/jail/box/plan.h"

namespace smith::jail {

/// Ignores SIGTERM and SIGHUP, which a batch system sends to every process of a job. Our helpers instead clean up and
/// exit when their socket closes. A jailed program gets the default actions back.
void ignore_termination_signals();

struct StartedProgram {
  pid_t pid = 0;  ///< It leads a new process group.
  Fd listener;    ///< See `apply_syscall_filter`.
};

/// Raises the walls that belong to a process (limits, control group, Landlock, seccomp), and runs the program. If any
/// step fails, nothing runs, and `status` is told why.
[[noreturn]] void exec_program(const Plan& plan, Fd status);
/// Reads the other end of `status` until the program has started, and returns its `StartedProgram::listener`.
Result<Fd> await_program(int status);

/// Forks, and calls `exec_program` in the child and `await_program` in the parent.
Result<StartedProgram> start_program(const Plan& plan);

}  // namespace smith::jail
