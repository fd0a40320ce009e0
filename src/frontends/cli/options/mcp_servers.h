#pragma once

#include <vector>

#include "mcp/toolbox/toolbox.h"
#include "session/run_spec.h"

namespace smith::cli {

/// The servers that the flags name, for `McpToolbox::add`. It reads the config files, and starts nothing.
Result<std::vector<mcp::OutsideServer>> outside_servers(const session::McpOptions& options);

}  // namespace smith::cli
