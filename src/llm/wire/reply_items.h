#pragma once

#include "llm/wire/reply_text.h"
#include "llm/wire/wire.h"

namespace smith::llm {

/// The items of a reply, in the order in which they came and with no key in them. `text` is its cleaned text. If the
/// listener closed that early, the reply has no calls.
std::vector<Item> reply_items(const PartialResponse& said, const ReplyText& text, const Redactor& redact);

}  // namespace smith::llm
