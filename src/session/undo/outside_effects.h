#pragma once

#include <string>
#include <vector>

#include "session/environment.h"

namespace smith::session {

/// A line for each thing that the last standing turn has done, or may have done, beyond the reach of an undo.
std::vector<std::string> outside_effects(const agent::SessionState& state, Environment& environment, bool has_run_code);

}  // namespace smith::session
