#pragma once

#include "benchmarks/benchmark.h"

namespace smith::own_tasks {

/// The user's own repositories, each with a prompt and a check that the model does not see.
benchmarks::Benchmark benchmark();

}  // namespace smith::own_tasks
