#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/result.h"
#include "schema/fields.h"

namespace smith::cli {

using McpVariables = std::map<std::string, std::string>;

/// How to reach an outside MCP server. It has either a command or a URL.
struct McpEntry {
  std::string name;  ///< Its key in the file.
  std::string command;
  std::vector<std::string> args;
  McpVariables env;
  std::string cwd;
  std::string url;
  McpVariables headers;
  std::string type;  ///< The transport, where the file names it.

  static constexpr auto fields() {
    using schema::optional;
    using T = McpEntry;
    return std::tuple{optional("command", &T::command), optional("args", &T::args), optional("env", &T::env),
                      optional("cwd", &T::cwd),         optional("url", &T::url),   optional("headers", &T::headers),
                      optional("type", &T::type)};
  }
};

/// The servers of a file that are not disabled, with their variables filled in. The file is shared with other hosts,
/// so their dialects are read, and their fields are passed over.
Result<std::vector<McpEntry>> read_mcp_config(const std::string& path);

}  // namespace smith::cli
