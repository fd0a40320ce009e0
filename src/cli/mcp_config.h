#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/result.h"

namespace smith::cli {

using McpVariables = std::map<std::string, std::string>;

/// How to reach an outside MCP server. It has either a command or a URL.
struct McpEntry {
  std::string name;
  std::string command;
  std::vector<std::string> args;
  McpVariables env;
  std::string cwd;
  std::string url;
  McpVariables headers;
};

/// The servers of a file that are not disabled, with their variables filled in. The file is shared with other hosts,
/// so their dialects are read, and their fields are passed over.
Result<std::vector<McpEntry>> read_mcp_config(const std::string& path);

}  // namespace smith::cli
