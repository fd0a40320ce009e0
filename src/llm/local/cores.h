#pragma once

#include <optional>

#include "base/deadline.h"

namespace smith::local {

/// How many threads a model should use on a busy machine. Returns nothing if Ollama's default of one per core is fine.
/// A model's threads wait for each other by spinning, so one thread that shares its core slows all of them many times
/// over. This watches the cores that we may use for a moment, and counts the idle ones.
std::optional<int> threads_for_busy_machine(const Deadline& deadline);

}  // namespace smith::local
