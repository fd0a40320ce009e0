#pragma once

#include <poll.h>

#include <vector>

#include "base/fd.h"
#include "base/result.h"

/// `Policy::ports`. The jail keeps a network of its own, with no route out: sockets that listen there are handed to a
/// process outside, which copies the bytes.
namespace smith::jail {

/// Inside the jail: listens on each port of 127.0.0.1, and of ::1 where there is one.
Result<std::vector<Fd>> listen_on_loopback(const std::vector<int>& ports);

/// Outside it: joins each caller of `listeners` to the same port of our own loopback, at the address that was called or
/// else at the other. Returns when one of `ends` is ready.
void relay_ports(const std::vector<Fd>& listeners, const std::vector<pollfd>& ends);

}  // namespace smith::jail
