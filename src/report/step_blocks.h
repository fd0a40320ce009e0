#pragma once

#include "agent/state/session_state.h"
#include "report/document/document.h"

namespace smith::report {

/// Charts of each step's tokens and seconds, with its retries marked.
std::vector<Block> timeline_blocks(const agent::SessionState& run);

/// A collapsible block for each step, and a note for each change between steps. The more steps there are, the shorter
/// their texts are cut.
std::vector<Block> step_blocks(const agent::SessionState& run);

/// A listing that keeps the head and the tail of `text`, within `max_bytes`.
Listing listing_of(std::string label, std::string_view text, Syntax syntax, size_t max_bytes = 40'000);

}  // namespace smith::report
