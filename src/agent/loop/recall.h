#pragma once

#include <optional>
#include <span>

#include "agent/loop/run_state.h"
#include "protocol/event.h"

namespace smith::agent {

/// Where a run's events leave off.
struct Recalled {
  std::optional<Action> action;    ///< Of a step that has its reply, and has not finished.
  std::optional<Outcome> outcome;  ///< If the last step ended the run.
};

/// Brings a new `run` to the end of `past`. No decision is taken again, since the limits may be others now.
Recalled recall(RunState& run, std::span<const Event> past);

}  // namespace smith::agent
