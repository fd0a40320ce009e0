#pragma once

#include <optional>

#include "base/deadline.h"

namespace smith::local {

/// How many threads a model should have, where that is fewer than the one for each core that Ollama would take.
///
/// Its threads wait for each other by spinning, so one that has to share its core slows them all many times over.
/// This watches the cores that we may use for a moment, and counts those that are idle.
std::optional<int> threads_for_busy_machine(const Deadline& deadline);

}  // namespace smith::local
