#pragma once

#include <span>

#include "base/result.h"

namespace smith::tools {

/// Listens on each port of the jail's loopback, and sends the sockets over descriptor 3, which it then closes. The jail
/// keeps none of them. It fails in a jail that has no network of its own, since that cannot make such a socket.
Result<> hand_out_listeners(std::span<char*> ports);

}  // namespace smith::tools
