#pragma once

#include <optional>

#include "llm/wire/fault.h"
#include "llm/wire/wire.h"

namespace smith::llm {

/// The finish reason of a response that came to its proper end without naming one.
inline constexpr std::string_view kUnstatedFinish = "unstated";

/// The fault that a finish reason reports, if it reports one.
std::optional<Fault> fault_in_finish_reason(const PartialResponse& said, const Redactor& redact);

/// Whether Ollama ended the reply because one token came many times in a row. A retry would end the same way.
bool was_stopped_for_repeating(const PartialResponse& said);

/// Whether the reply ended before the model had finished it. `pieces` is how many messages held output.
bool was_truncated(const PartialResponse& said, const Sent& sent, int64_t pieces);

}  // namespace smith::llm
