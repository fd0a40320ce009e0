#pragma once

#include "benchmarks/benchmark.h"

namespace smith::mbpp {

/// In an evaluation the model sees every assert but the first, unless the user asks for all.
benchmarks::Benchmark benchmark();

/// MBPP+ also grades with a script of about a hundred more cases, which the model never sees.
benchmarks::Benchmark plus_benchmark();

}  // namespace smith::mbpp
