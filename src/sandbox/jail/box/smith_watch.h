#pragma once

#include "base/fd.h"
#include "base/result.h"

/// A socket to `smith` closes when `smith` ends, unless a fork of it lives on. A program that embeds the sandbox may
/// have such forks, so its end is watched for itself.
namespace smith::jail {

/// A descriptor that becomes readable when the process that made `socket` has ended, or none if that process cannot be
/// seen from here, as in a container. Fails if it has ended already.
Result<Fd> watch_smith(int socket);

/// Waits until `socket` is readable or closed. Fails if the process that made it ends first.
Result<> await_smith(int socket);

}  // namespace smith::jail
