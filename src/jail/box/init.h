#pragma once

#include "jail/box/plan.h"

namespace smith::jail {

/// The life of a jail's first process, once the root is in place: it gives up its capabilities, starts the program,
/// reaps orphans, and obeys orders until `control` closes. The caller then ends what is left.
Result<> run_init(int control, Plan& plan);

}  // namespace smith::jail
