#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontends/cli/arguments/flags.h"
#include "mcp/toolbox/toolbox.h"

namespace smith::cli {

struct McpOptions {
  std::vector<std::string> commands;
  std::vector<std::string> urls;
  std::vector<std::string> config_files;
  std::optional<double> timeout;
  std::string folder;  ///< Where programs start, and relative sockets lie. By default the current folder.
};

/// Adds the flags that name outside MCP servers.
void add_mcp_flags(const Flags& command, McpOptions& options);

/// The servers that the flags name, for `McpToolbox::add`. It reads the config files, and starts nothing.
Result<std::vector<mcp::OutsideServer>> outside_servers(const McpOptions& options);

}  // namespace smith::cli
