#pragma once

#include "mcp/server.h"
#include "tools/path_map.h"

namespace smith::tools {

/// The file, search and command tools. They check no paths, because their jail confines them.
/// Only one of them may run at a time.
mcp::Server make_server(const PathMap& paths);

}  // namespace smith::tools
