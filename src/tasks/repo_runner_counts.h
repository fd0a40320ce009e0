#pragma once

#include "tasks/repo_log.h"
#include "tasks/repo_log_lines.h"

namespace smith::tasks {

/// Adds the counts of cargo, go test, node --test, Jest, Vitest, Mocha, CTest and Maven to `log`.
void add_runner_counts(RunnerLines lines, TestLog& log);

}  // namespace smith::tasks
