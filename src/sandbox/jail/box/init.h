#pragma once

#include "sandbox/jail/box/plan.h"

namespace smith::jail {

/// Runs a jail's first process once the root is in place. It drops its capabilities, starts the program, reaps orphans,
/// and serves requests until `control` closes. The caller then kills what is left.
Result<> run_init(int control, Plan& plan);

/// Where `Plan::needs_no_init`, the first process calls this to drop its capabilities and become the program.
[[noreturn]] void exec_as_first_process(const Plan& plan, Fd status);
/// The supervisor then does an init's work from outside, with the other end of `status`. It ends the jail.
Result<> act_as_init_from_outside(int control, Plan& plan, pid_t program, Fd status);

}  // namespace smith::jail
