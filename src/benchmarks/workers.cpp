#include "benchmarks/workers.h"

#include <algorithm>
#include <mutex>
#include <thread>
#include <vector>

namespace smith::benchmarks {

Result<> run_in_parallel(size_t count, size_t jobs, const std::function<Result<>(size_t index)>& work,
                         const std::function<void(size_t index, size_t done)>& on_done, const Deadline& deadline) {
  std::mutex mutex;
  size_t next = 0;
  size_t done = 0;
  Result<> status;
  const auto take_indexes = [&] {
    std::unique_lock lock(mutex);
    while (next < count && status && deadline.check()) {
      const size_t index = next++;
      lock.unlock();
      Result<> worked = work(index);
      lock.lock();
      if (worked) {
        on_done(index, ++done);
      } else {
        status = std::move(worked);
      }
    }
  };
  {
    std::vector<std::jthread> threads;
    while (threads.size() < std::min(jobs, count)) threads.emplace_back(take_indexes);
  }
  SMITH_TRY(deadline.check());
  return status;
}

}  // namespace smith::benchmarks
