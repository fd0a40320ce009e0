#pragma once

#include "mcp/server.h"

namespace smith::mcp {

/// Names the lane of a request that runs a handler.
using LaneOf = std::function<std::string(const Message& request)>;

/// For a quick request that could not be cancelled anyway. While no other is open, the reading thread answers it, which
/// spares waking another. Otherwise it takes the default lane.
inline constexpr std::string_view kQuickLane = "quick";

/// Serves one client, a message to a line, until `input` ends or `until` comes. The two may be the same socket.
///
/// Handlers run on other threads, so that a cancellation is read while they work. Those of one lane take turns, in the
/// order of their requests. By default there is one lane, so they need no locks. When the input ends, they get a few
/// seconds to answer, unless nobody is left to read, and are then stopped and answered with an error.
/// The program must ignore SIGPIPE.
Result<> serve(const Server& server, int input, int output, const Deadline& until, const LaneOf& lane_of = {});

}  // namespace smith::mcp
