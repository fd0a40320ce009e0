#pragma once

#include <string>

#include "agent/state/session_state.h"

namespace smith::agent {

/// A message of the user's as the model gets it, with what it must know of the settings. `state` is from before it.
std::string message_for_model(const event::UserMessage& message, const SessionState& state);

}  // namespace smith::agent
