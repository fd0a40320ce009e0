#pragma once

#include "sandbox/jail/box/plan.h"

namespace smith::jail {

/// A batch system sends these to each process of a job. Ours outside a jail ignore them, and end when their socket
/// closes, once they have tidied up. A program gets the usual actions back.
void ignore_requests_to_end();

struct StartedProgram {
  pid_t pid = 0;  ///< It leads a new process group.
  Fd listener;    ///< See `apply_syscall_filter`.
};

/// Raises the walls that belong to a process (limits, control group, Landlock, seccomp), and runs the program. If any
/// step fails, nothing runs, and `status` is told why.
[[noreturn]] void be_program(const Plan& plan, Fd status);
/// Listens at the other end of that socket until the program has started, and gives its `StartedProgram::listener`.
Result<Fd> await_program(int status);

/// Both, on the two sides of a fork.
Result<StartedProgram> start_program(const Plan& plan);

}  // namespace smith::jail
