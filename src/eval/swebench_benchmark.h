#pragma once

#include "eval/benchmark.h"
#include "run/swebench_image.h"

namespace smith::eval {

/// The model sees each instance's statement and its repository, and neither tests nor hints. The official logs and
/// reports go into `folder`, the evaluation's. `setup` must outlive it.
Result<std::unique_ptr<Benchmark>> open_swebench(const fs::path& data, const fs::path& folder, run::ImageSource images,
                                                 const sandbox::Setup& setup);

}  // namespace smith::eval
