#pragma once

#include "agent/state/session_state.h"

namespace smith::agent {

/// Words what the model is told of the state's action: its result, then our notes, and what is left of a budget that
/// runs low.
event::StepFinished observe(const SessionState& state, const StepResult& result, const ModelInfo& model,
                            const Deadline& deadline);

}  // namespace smith::agent
