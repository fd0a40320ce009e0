#include "base/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace smith {

Result<> for_each_in_parallel(size_t count, const std::function<Result<>(size_t)>& work) {
  constexpr size_t kMostThreads = 8;
  constexpr size_t kLeastForEachThread = 8;
  static const size_t cores = std::clamp<size_t>(std::thread::hardware_concurrency(), 1, kMostThreads);
  const size_t threads = std::clamp<size_t>(count / kLeastForEachThread, 1, cores);
  // Neighbouring numbers often mean the same folder, whose lock the threads would otherwise compete for.
  const size_t batch = std::clamp<size_t>(count / (threads * 16), 1, 64);

  std::atomic<size_t> next = 0;
  std::atomic<bool> has_failed = false;
  const auto take_batches = [&]() -> Result<> {
    for (size_t first = next.fetch_add(batch); first < count; first = next.fetch_add(batch)) {
      for (size_t at = first; at < std::min(first + batch, count) && !has_failed; ++at) {
        if (Result<> done = work(at); !done) {
          has_failed = true;
          return done;
        }
      }
    }
    return {};
  };
  std::vector<std::future<Result<>>> others(threads - 1);
  // Where no thread can be started, the call is deferred, and finds nothing left to do.
  for (auto& other : others) other = std::async(std::launch::async | std::launch::deferred, take_batches);
  Result<> outcome = take_batches();
  for (auto& other : others) {
    if (Result<> done = other.get(); outcome) outcome = std::move(done);
  }
  return outcome;
}

}  // namespace smith
