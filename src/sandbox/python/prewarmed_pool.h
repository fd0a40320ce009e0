#pragma once

#include <future>
#include <memory>
#include <mutex>
#include <vector>

#include "sandbox/python/python.h"

namespace smith::sandbox {

/// Hands out fresh interpreters that are all alike, and can start the next one before it is needed. Any thread may use
/// it, and it must outlive the interpreters.
class PrewarmedPool {
 public:
  PrewarmedPool(Setup setup, Surroundings surroundings)
      : setup_(std::move(setup)), surroundings_(std::move(surroundings)) {}

  /// Starts an interpreter on another thread, unless one is already waiting or it would need a container.
  void prewarm();

  /// Returns an interpreter in which nothing has run. After the first few calls, each also prewarms the next.
  Result<std::unique_ptr<Python>> take(const Deadline& deadline);

 private:
  const Setup setup_;
  const Surroundings surroundings_;
  std::mutex mutex_;
  size_t taken_ = 0;
  std::future<std::unique_ptr<Python>> next_;
  std::vector<std::future<std::unique_ptr<Python>>> abandoned_;  // Kept, because a future's destructor blocks.
};

}  // namespace smith::sandbox
