#pragma once

#include "mcp/server.h"

namespace smith::mcp {

/// Serves one client, a message to a line, until `input` ends or `until` comes. The two may be the same socket.
///
/// Handlers run on other threads, so that a cancellation is read while they work. At most `parallel` run at once: by
/// default they take turns, in the order of their requests, and need no locks. When the input ends, those at work get
/// a few seconds to answer, unless nobody is left to read, and are then cancelled. The program must ignore SIGPIPE.
Result<> serve(const Server& server, int input, int output, const Deadline& until, size_t parallel = 1);

}  // namespace smith::mcp
