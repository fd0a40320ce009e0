#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "protocol/item.h"

namespace smith::agent {

/// Whether `text` starts as a tool call would, in one of the forms that models are trained to write.
bool may_start_tool_call(std::string_view text, bool at_line_start);

/// Translates the tool calls at the start of `text` to Python. It knows Hermes, bare JSON, Mistral, ReAct, and the XML
/// forms of Anthropic, GLM and Qwen. Names and values are quoted, so an argument cannot become code.
std::optional<std::string> python_for_tool_calls(std::string_view text);

/// One call as Python. `arguments` is an object of named arguments, null for no arguments, or else the only argument.
std::optional<std::string> python_call(std::string_view tool, const Json& arguments);

/// The text of a reply, followed by each of its native calls as <tool_call>{"name": ..., "arguments":
/// {...}}</tool_call>.
std::string text_with_tool_calls(std::span<const Item> items);

}  // namespace smith::agent
