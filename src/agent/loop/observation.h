#pragma once

#include "agent/loop/run_state.h"
#include "protocol/event.h"

namespace smith::agent {

/// Words what the model is told of a step that has been weighed: its result, then our notes, and what is left of a
/// budget that runs low. It changes no state, since a resumed run takes the words from its journal.
event::StepFinished observe(const RunState& run, const Action& action, const Seen& seen, const Model& model,
                            const Deadline& deadline);

}  // namespace smith::agent
