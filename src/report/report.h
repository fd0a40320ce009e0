#pragma once

#include <limits>
#include <string>

#include "agent/state/session_state.h"

namespace smith::report {

inline constexpr int kFormatVersion = 1;

/// A session's report.json. When the disk has no room for all of it, pass `step_text_bytes`: each text of a step then
/// keeps only its head and tail, within that size.
Json report_json(const agent::SessionState& run, size_t step_text_bytes = std::numeric_limits<size_t>::max());

}  // namespace smith::report
