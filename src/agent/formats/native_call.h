#pragma once

#include <string_view>

#include "agent/formats/reply.h"
#include "protocol/model.h"

namespace smith::agent {

/// The one native tool. All other tools are functions that its code calls.
const ToolDefinition& python_tool();

/// Whether every provider takes this as the name of a call in the history.
bool is_tool_name(std::string_view name);

/// The code that a call asks for. A call that names one of the code's functions becomes a line that calls it.
CodeCall read_call(const item::ToolCall& call, bool was_cut);

}  // namespace smith::agent
