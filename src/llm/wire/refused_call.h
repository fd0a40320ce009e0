#pragma once

#include <optional>
#include <string_view>

#include "protocol/item.h"

namespace smith::llm {

/// Groq refuses a call of a tool that was not offered, or one whose arguments are not JSON, and sends what the model
/// wrote as `failed_generation`. Returns the call in that text, if it holds a whole one.
std::optional<item::ToolCall> call_in_failed_generation(std::string_view text);

}  // namespace smith::llm
