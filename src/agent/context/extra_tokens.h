#pragma once

#include <span>

#include "agent/context/token_meter.h"

/// The tokens of those parts of a request that are not plain text.
namespace smith::agent {

/// The definitions, and the instructions on calling them that a server adds.
Size size_of_tools(std::span<const ToolDefinition> tools);

/// What `Message::content` leaves out: images, reasoning, and the markup and escapes of calls and results.
Size size_beyond_content(const Message& message, const ModelInfo& model);

}  // namespace smith::agent
