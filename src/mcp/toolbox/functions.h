#pragma once

#include <string>
#include <vector>

#include "mcp/protocol.h"

namespace smith::mcp {

/// Something that an MCP server offers, as a Python function.
struct McpFunction {
  struct Parameter {
    std::string name;  ///< As the server calls it.
    std::string python_name;
    bool required = false;
    std::string type;  ///< As the manual shows it. Empty if it is not known.
    std::string default_value = "None";
    std::string description;
  };

  Kind kind = Kind::tool;
  bool lists = false;  ///< True for `list_resources`.
  std::string name;    ///< As the server calls it.
  std::string description;
  std::vector<Parameter> parameters;  ///< The required ones first.

  Json definition;  ///< A tool's definition, as the server sent it.

  size_t peer = 0;  ///< Which of a toolbox's servers has it.
  std::string server;
  bool outside = false;
  std::string python_name;
};

/// From a server's definition, which is untrusted.
McpFunction function_of_tool(const Json& definition);
McpFunction function_of_prompt(const Json& definition);
/// `list_resources()` and `read_resource(uri)`. A server may have thousands, so they do not get a function each.
std::vector<McpFunction> resource_functions();

/// Gives each function a unique Python name that hides no keyword, builtin or function of the sandbox. In a clash,
/// built-in tools win, and then those whose names need no change. The others get their server's name as a prefix.
void choose_python_names(std::vector<McpFunction>& functions);

/// The signature and what it does. A brief entry is one line, with an outside server's descriptions cut short.
std::string manual_entry(const McpFunction& function, bool brief);

}  // namespace smith::mcp
