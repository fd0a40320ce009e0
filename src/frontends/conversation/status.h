#pragma once

#include <string>

#include "agent/state/session_state.h"
#include "base/files.h"

namespace smith::conversation {

/// What /status shows.
std::string status_text(const agent::SessionState& state, const fs::path& folder);

}  // namespace smith::conversation
