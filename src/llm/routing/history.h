#pragma once

#include <set>
#include <string>
#include <vector>

#include "llm/routing/image_limits.h"
#include "protocol/model.h"

namespace smith::llm {

/// The parts of conversations that a server does not take. Later reasoning is tried again, since the cause may have
/// been a signature that no longer held after the history was shortened.
struct RefusedParts {
  bool all_reasoning = false;
  bool tool_name = false;  ///< Some of OpenAI's models reserve the name `python`.
  ImageLimits images;
  std::set<size_t> reasoning;

  void add_reasoning_of(std::span<const Message> messages);
};

/// A request's messages and tools as one model gets them.
struct History {
  std::vector<Message> messages;
  std::vector<ToolDefinition> tools;
  bool has_reasoning = false;
};

/// Another model's replies lose their reasoning, and get call ids that every provider takes. Each image is loaded, or
/// else replaced by words.
History history_for(const Request& request, const std::string& model_identity, const RefusedParts& refused);

}  // namespace smith::llm
