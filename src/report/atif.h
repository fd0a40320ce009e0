#pragma once

#include <string>

#include "agent/state/session_state.h"

namespace smith::report {

/// A run in the Agent Trajectory Interchange Format, version 1.7: see docs/reference/formats.md. The state must keep
/// all its tool calls.
Json to_atif(const agent::SessionState& run, const std::string& session_id);

}  // namespace smith::report
