#pragma once

#include "mcp/server.h"

namespace smith::mcp {

/// Names the queue in which a request's handler runs.
using QueueOf = std::function<std::string(const Message& request)>;

/// Serves one client over the stdio transport, as `rpc::Peer::serve` describes. The two descriptors may be one socket.
///
/// Handlers run on other threads, so that a cancellation can be read while they work. Those of one queue run one at a
/// time, in the order of their requests. By default there is one queue, so they need no locks.
Result<> serve(const Server& server, int input, int output, const Deadline& until, const QueueOf& queue_of = {});

}  // namespace smith::mcp
