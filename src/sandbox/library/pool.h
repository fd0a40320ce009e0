#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "sandbox/library/sandbox.h"

namespace smith::sandbox {

/// Keeps new sandboxes ready, with threads of its own. None is ever handed out twice, and each may outlive the pool.
/// Any thread may use it. Only the process that made it may use or destroy it.
class Pool {
 public:
  /// `size` is how many wait, and no limit on how many are in use. It does not wait for them.
  static Result<std::unique_ptr<Pool>> start(std::shared_ptr<const SandboxFactory> factory, size_t size);
  Pool(const Pool&) = delete;
  ~Pool();

  /// Gives null if none is ready within `patience`. Fails if a sandbox could not be started; the next call tries again.
  Result<std::unique_ptr<Sandbox>> take(Seconds patience);
  /// Gives false if the pool is not full within `patience`. Fails as `take` does.
  Result<bool> wait_until_full(Seconds patience);
  /// Ends the sandboxes that wait, and lets go of the factory. Every call fails from now on.
  void close();

 private:
  Pool(std::shared_ptr<const SandboxFactory> factory, size_t size);
  void refill();
  Result<> take_failure();

  std::shared_ptr<const SandboxFactory> factory_;
  const size_t size_;
  const Cancellation closing_;
  std::mutex mutex_;
  std::condition_variable wanted_;
  std::condition_variable changed_;
  std::deque<std::unique_ptr<Sandbox>> ready_;
  size_t starting_ = 0;
  std::optional<Error> failure_;  // Nothing is started until a caller has been told of it.
  std::vector<std::thread> threads_;
};

}  // namespace smith::sandbox
