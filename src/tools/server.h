#pragma once

#include "mcp/server.h"
#include "tools/path_map.h"

namespace smith::tools {

/// The file, search and command tools. They check no path: the jail that they run in does. Calls must take turns.
mcp::Server make_server(const PathMap& paths);

/// For `mcp::serve`. The tools take turns.
std::string lane_of_tool(const mcp::Message& request);

}  // namespace smith::tools
