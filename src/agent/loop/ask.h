#pragma once

#include "agent/loop/agent.h"
#include "agent/loop/run_state.h"

namespace smith::agent {

/// What the model does next, or why it cannot be asked.
using Decision = tl::expected<Action, Stop>;

/// Makes requests until one gives a reply. Each passes through the budget and the journal. It first begins a fresh
/// attempt where the strategy or the budget calls for one. An `Error` is the journal's or the deadline's.
Result<Decision> ask(RunState& run, const Seams& seams, const Deadline& deadline);

}  // namespace smith::agent
