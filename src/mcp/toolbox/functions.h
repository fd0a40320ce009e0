#pragma once

#include <string>
#include <vector>

#include "mcp/protocol.h"

namespace smith::mcp {

/// Something that an MCP server offers, as a Python function.
struct McpFunction {
  struct Parameter {
    std::string name;  ///< The server's.
    std::string python_name;
    bool required = false;
    std::string type;  ///< As the manual shows it. Empty for text.
    std::string default_value = "None";
    std::string description;
  };

  Kind kind = Kind::tool;
  bool lists = false;  ///< It lists the resources, where otherwise it would read one.
  std::string name;    ///< The server's.
  std::string description;
  std::vector<Parameter> parameters;  ///< The required ones first.

  Json definition;  ///< The server's, for a tool.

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

/// Gives each function a Python name that is its own and hides no keyword, builtin or function of the sandbox. Ours
/// choose first, then those whose names need no change. One that loses gets its server's name in front.
void choose_python_names(std::vector<McpFunction>& functions);

/// The signature and what it does. A brief entry is one line, with an outside server's descriptions cut short.
std::string manual_entry(const McpFunction& function, bool brief);

}  // namespace smith::mcp
