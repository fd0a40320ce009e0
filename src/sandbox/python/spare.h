#pragma once

#include <future>
#include <memory>
#include <mutex>
#include <vector>

#include "sandbox/python/python.h"

namespace smith::sandbox {

/// A source of fresh interpreters that are all alike, which can start the next one before it is needed. Any thread may
/// use it, and it must outlive what it gives.
class Spare {
 public:
  Spare(Setup setup, Surroundings surroundings) : setup_(std::move(setup)), surroundings_(std::move(surroundings)) {}

  /// Starts one on another thread, unless one is waiting. It does nothing where that would take a container.
  void get_ready();

  /// An interpreter in which nothing has run. After the first few, each call gets the next ready too.
  Result<std::unique_ptr<Python>> take(const Deadline& deadline);

 private:
  const Setup setup_;
  const Surroundings surroundings_;
  std::mutex mutex_;
  size_t taken_ = 0;
  std::future<std::unique_ptr<Python>> next_;
  std::vector<std::future<std::unique_ptr<Python>>> abandoned_;  // To drop one would be to wait for it.
};

}  // namespace smith::sandbox
