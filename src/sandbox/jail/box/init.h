#pragma once

#include "sandbox/jail/box/plan.h"

namespace smith::jail {

/// The life of a jail's first process, once the root is in place: it gives up its capabilities, starts the program,
/// reaps orphans, and obeys orders until `control` closes. The caller then ends what is left.
Result<> run_init(int control, Plan& plan);

/// The life of the first process where `Plan::needs_no_init`: it gives up its capabilities, and becomes the program.
[[noreturn]] void be_lone_program(const Plan& plan, Fd status);
/// What its keeper does meanwhile, with the other end of `status`: an init's work, from outside. It ends the jail.
Result<> stand_in_for_init(int control, Plan& plan, pid_t program, Fd status);

}  // namespace smith::jail
