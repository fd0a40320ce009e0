#pragma once

#include "checks/log_lines.h"
#include "checks/test_log.h"

namespace smith::checks {

/// Adds the counts of cargo, go test, node --test, Jest, Vitest, Mocha, CTest and Maven to `log`.
void add_runner_counts(RunnerLines lines, TestLog& log);

}  // namespace smith::checks
