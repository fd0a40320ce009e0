#pragma once

#include "sandbox/jail/box/plan.h"

namespace smith::jail {

/// Confines this process, and all that it starts, to the system calls that the plan's profile and tier allow. Any
/// other fails with EPERM, one that is newer than our list with ENOSYS, and one of another ABI kills. The rules are in
/// filter/main.cpp.
///
/// Where init must hear of some calls, it returns the descriptor for that, if the kernel grants one. See attributes.h,
/// renames.h and broker/broker.h.
Result<Fd> apply_syscall_filter(const Plan& plan);

}  // namespace smith::jail
