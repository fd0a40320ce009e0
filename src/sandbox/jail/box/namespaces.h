#pragma once

#include "sandbox/jail/box/plan.h"

namespace smith::jail {

/// The first process of new namespaces, whose root is in place.
struct FirstProcess {
  pid_t pid = 0;
  std::vector<Fd> listeners;  ///< On its loopback, one or two for each port of the policy.
  Fd link;                    ///< A socket to it.
};

/// Forks into new namespaces and builds their root. The child then calls `in_child` with its end of the link, and that
/// must not return. `plan.walls` is updated in both processes.
///
/// Fails, with nothing left running, if the host refuses any part. Some hosts grant a namespace and then deny its use,
/// so the only test is to build the whole jail.
Result<FirstProcess> start_in_namespaces(Plan& plan, const std::function<void(Fd)>& in_child);

}  // namespace smith::jail
