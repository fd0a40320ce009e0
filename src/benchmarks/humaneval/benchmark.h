#pragma once

#include "benchmarks/benchmark.h"

namespace smith::humaneval {

benchmarks::Benchmark benchmark();

/// The same tasks with EvalPlus's many more inputs.
benchmarks::Benchmark plus_benchmark();

}  // namespace smith::humaneval
