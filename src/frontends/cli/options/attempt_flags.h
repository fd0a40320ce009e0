#pragma once

#include <optional>

#include "frontends/cli/arguments/flags.h"
#include "llm/routing/model_source.h"

namespace smith::cli {

/// Adds --parallel-attempts.
void add_parallel_attempts_flag(Flags& command, std::optional<int64_t>& at_once);

/// How many of `count` attempts run side by side, given what the user `typed`.
int64_t attempts_at_once(std::optional<int64_t> typed, int64_t count, const llm::ModelOptions& model);

}  // namespace smith::cli
