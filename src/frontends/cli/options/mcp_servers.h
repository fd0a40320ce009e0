#pragma once

#include <vector>

#include "frontends/cli/options/mcp_config.h"
#include "mcp/toolbox/toolbox.h"
#include "session/run_spec.h"

namespace smith::cli {

/// Relative paths start at `folder`. It starts nothing.
Result<mcp::OutsideServer> outside_server(const McpEntry& entry, const fs::path& folder);

/// The servers that the flags name, for `McpToolbox::add`. It reads the config files, and starts nothing.
Result<std::vector<mcp::OutsideServer>> outside_servers(const session::McpOptions& options);

}  // namespace smith::cli
