#pragma once

#include <poll.h>

#include <chrono>
#include <functional>
#include <vector>

#include "base/fd.h"
#include "base/result.h"

/// `Policy::ports`. The jail keeps a network of its own, with no route out: sockets that listen there are handed to a
/// process outside, which copies the bytes.
namespace smith::jail {

/// Inside the jail: listens on each port of 127.0.0.1, and of ::1 where there is one.
Result<std::vector<Fd>> listen_on_loopback(const std::vector<int>& ports);

/// Outside it: relays each connection to `listeners` to the same port of our own loopback, at the address that was
/// dialled or else at the other. Returns when one of `ends` is ready. `tick` is called before each wait, and gives its
/// longest duration.
void relay_ports(const std::vector<Fd>& listeners, const std::vector<pollfd>& ends,
                 const std::function<std::chrono::milliseconds()>& tick);

}  // namespace smith::jail
