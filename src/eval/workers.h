#pragma once

#include <functional>

#include "base/deadline.h"

namespace smith::eval {

/// Does the piece of work that has this index.
using Worker = std::function<Result<>(size_t index)>;

/// Does `count` pieces of work on up to `jobs` threads, each of which gets its own worker from `new_worker`. None
/// starts after a failure or the deadline, which is then the result. `tell` gets each finished index and the number
/// done, from one thread at a time.
Result<> share_work(size_t count, size_t jobs, const std::function<Worker()>& new_worker,
                    const std::function<void(size_t index, size_t done)>& tell, const Deadline& deadline);

}  // namespace smith::eval
