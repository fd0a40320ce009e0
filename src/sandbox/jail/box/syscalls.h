#pragma once

#include "sandbox/jail/box/plan.h"

namespace smith::jail {

/// Confines this process, and all that it starts, to the system calls that the plan's profile and tier allow. Any
/// other fails with EPERM, one that is newer than our list with ENOSYS, and one of another ABI kills.
///
/// Where init must hear of some calls, it returns the descriptor for that, if the kernel grants one. See attributes.h,
/// renames.h and broker/broker.h.
Result<Fd> apply_syscall_filter(const Plan& plan);

/// Compiles the usual filter of an interpreter now, so that later forks of this process need not.
void compile_interpreter_filter();

}  // namespace smith::jail
