#include "rpc/worker_pool.h"

#include <algorithm>

namespace smith::rpc {

WorkerPool::~WorkerPool() {
  const std::scoped_lock lock(mutex_);
  closing_ = true;
  changed_.notify_all();
}

void WorkerPool::add(const std::string& queue, std::function<void()> job) {
  constexpr size_t kMaxThreads = 16;
  std::unique_lock lock(mutex_);
  const auto [entry, is_new] = queues_.try_emplace(queue);
  entry->second.push_back(std::move(job));
  if (!is_new) return;
  unclaimed_.push_back(entry);
  if (threads_.size() < std::min(queues_.size(), kMaxThreads)) threads_.emplace_back([this] { work(); });
  lock.unlock();
  changed_.notify_one();
}

void WorkerPool::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return closing_ || !unclaimed_.empty(); });
    if (unclaimed_.empty()) return;
    const Queues::iterator queue = unclaimed_.front();
    unclaimed_.pop_front();
    for (auto& jobs = queue->second; !jobs.empty(); jobs.pop_front()) {
      const std::function<void()> job = std::move(jobs.front());
      lock.unlock();
      job();
      lock.lock();
    }
    queues_.erase(queue);
  }
}

}  // namespace smith::rpc
