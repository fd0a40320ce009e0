#pragma once

#include "eval/benchmark.h"

namespace smith::eval {

/// `name` is "mbpp" or "mbpp-plus". The model sees every assert but the first, unless `show_all_tests`, and never the
/// script of MBPP+. `setup` must outlive it.
Result<std::unique_ptr<Benchmark>> open_mbpp(const std::string& name, const fs::path& data, bool show_all_tests,
                                             const sandbox::Setup& setup);

}  // namespace smith::eval
