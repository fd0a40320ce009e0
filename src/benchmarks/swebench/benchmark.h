#pragma once

#include "benchmarks/benchmark.h"

namespace smith::swebench {

/// In an evaluation the model sees each instance's statement and its repository, and neither tests nor hints.
benchmarks::Benchmark benchmark();

}  // namespace smith::swebench
