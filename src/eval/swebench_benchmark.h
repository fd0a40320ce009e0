#pragma once

#include "benchmarks/swebench/image.h"
#include "eval/benchmark.h"

namespace smith::eval {

/// The model sees each instance's statement and its repository, and neither tests nor hints. The official logs and
/// reports go into `folder`, the evaluation's. `setup` must outlive it.
Result<std::unique_ptr<Benchmark>> open_swebench(const fs::path& data, const fs::path& folder,
                                                 swebench::ImageSource images, const sandbox::Setup& setup);

}  // namespace smith::eval
