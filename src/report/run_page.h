#pragma once

#include "agent/state/session_state.h"
#include "report/document/document.h"

namespace smith::report {

/// A run, for people. Its size is bounded for each step, and for the patch as a whole.
Document run_page(const agent::SessionState& run);

}  // namespace smith::report
