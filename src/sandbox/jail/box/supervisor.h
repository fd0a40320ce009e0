#pragma once

#include "sandbox/jail/box/plan.h"

namespace smith::jail {

/// Carries out `BoxRequest::Kind::run`, with the `fds` that came with it. The calling process becomes the jail's
/// supervisor: it builds the jail in the strongest tier that the host allows, stays outside until the jail ends or
/// `control` closes, and then removes what it made. If `entry` is set, the jail calls it in place of the program.
Result<> supervise_jail(int control, BoxRequest request, std::vector<Fd> fds, const Entry& entry = {});

}  // namespace smith::jail
