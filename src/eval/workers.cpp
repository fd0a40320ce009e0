#include "eval/workers.h"

#include <algorithm>
#include <mutex>
#include <thread>
#include <vector>

namespace smith::eval {

Result<> share_work(size_t count, size_t jobs, const std::function<Worker()>& new_worker,
                    const std::function<void(size_t index, size_t done)>& tell, const Deadline& deadline) {
  std::mutex mutex;
  size_t next = 0;
  size_t done = 0;
  Result<> status;
  const auto work = [&] {
    const Worker worker = new_worker();
    std::unique_lock lock(mutex);
    while (next < count && status && deadline.check()) {
      const size_t index = next++;
      lock.unlock();
      Result<> worked = worker(index);
      lock.lock();
      if (worked) {
        tell(index, ++done);
      } else {
        status = std::move(worked);
      }
    }
  };
  {
    std::vector<std::jthread> threads;
    while (threads.size() < std::min(jobs, count)) threads.emplace_back(work);
  }
  SMITH_TRY(deadline.check());
  return status;
}

}  // namespace smith::eval
