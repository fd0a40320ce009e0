#pragma once

#include "jail/box/plan.h"

namespace smith::jail {

struct StartedProgram {
  pid_t pid = 0;  ///< It leads a new process group.
  Fd listener;    ///< See `apply_syscall_filter`.
};

/// Forks, raises the walls that belong to a process (limits, control group, Landlock, seccomp), and runs the program.
/// If any step fails, nothing runs.
Result<StartedProgram> start_program(const Plan& plan);

}  // namespace smith::jail
