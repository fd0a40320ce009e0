#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace smith::rpc {

/// Runs jobs on threads that are started as they are needed. The jobs of one queue run one at a time and in order, and
/// different queues run in parallel. Destruction waits for every job.
class WorkerPool {
 public:
  ~WorkerPool();

  void add(const std::string& queue, std::function<void()> job);

 private:
  using Queues = std::map<std::string, std::deque<std::function<void()>>>;

  void work();

  std::mutex mutex_;
  std::condition_variable changed_;
  Queues queues_;                           ///< Those with a job that is waiting or running.
  std::deque<Queues::iterator> unclaimed_;  ///< Those that no thread has taken yet.
  bool closing_ = false;
  std::vector<std::jthread> threads_;  // Last, so that they are joined first.
};

}  // namespace smith::rpc
