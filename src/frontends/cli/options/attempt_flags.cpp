#include "frontends/cli/options/attempt_flags.h"

#include <algorithm>

#include "frontends/cli/options/model_options.h"
#include "protocol/problem.h"

namespace smith::cli {
namespace {

constexpr int64_t kUsualParallelAttempts = 8;

}  // namespace

void add_parallel_attempts_flag(Flags& command, std::optional<int64_t>& at_once) {
  command.add("--parallel-attempts", "N", at_once,
              fmt::format("How many of the --attempts run at once (default: {}; 1 with the local model)",
                          kUsualParallelAttempts),
              {1, kMaxAttempts});
}

int64_t attempts_at_once(std::optional<int64_t> typed, int64_t count, const llm::ModelOptions& model) {
  // Requests to the local model share this machine's cores, so each would take the longer.
  return std::min(count, typed.value_or(is_local_model(model) ? 1 : kUsualParallelAttempts));
}

}  // namespace smith::cli
