#pragma once

#include "agent/loop/step.h"

namespace smith::agent {

/// Makes requests until the state has an action, or gives the reason why the model cannot be asked. Each request passes
/// through the budget and the journal. It first begins a fresh start if the strategy or the budget calls for one.
/// An `Error` is the journal's or the deadline's.
Result<std::optional<Stop>> ask(const SessionState& state, const Seams& seams, const Deadline& deadline);

}  // namespace smith::agent
