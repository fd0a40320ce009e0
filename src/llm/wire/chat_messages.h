#pragma once

#include "llm/wire/wire.h"

namespace smith::llm {

/// The name under which Chat Completions keeps an item's opaque data. For a call, that is its members beyond the usual
/// ones. For reasoning it has `members`, which the reply's message had, and `field`, where the reasoning's text came.
inline constexpr const char* kChatKey = "chat";

/// The `messages` of a Chat Completions request.
Json chat_messages(const Provider& provider, const Call& call);

}  // namespace smith::llm
