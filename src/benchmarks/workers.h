#pragma once

#include <functional>

#include "base/deadline.h"

namespace smith::benchmarks {

/// Calls `work` with each index below `count`, on up to `jobs` threads. After a failure or the deadline no more calls
/// start, and that error is returned. `on_done` gets each finished index and the number finished so far, from one
/// thread at a time.
Result<> run_in_parallel(size_t count, size_t jobs, const std::function<Result<>(size_t index)>& work,
                         const std::function<void(size_t index, size_t done)>& on_done, const Deadline& deadline);

}  // namespace smith::benchmarks
