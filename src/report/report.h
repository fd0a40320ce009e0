#pragma once

#include <limits>
#include <string>

#include "agent/state/session_state.h"

namespace smith::report {

inline constexpr int kFormatVersion = 1;

/// A session's report.json. On a disk with no room for the whole, each text of a step keeps only its head and tail,
/// within `step_text_bytes`.
Json report_json(const agent::SessionState& run, size_t step_text_bytes = std::numeric_limits<size_t>::max());

}  // namespace smith::report
