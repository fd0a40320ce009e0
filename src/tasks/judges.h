#pragma once

#include <condition_variable>
#include <mutex>

#include "sandbox/python.h"

namespace smith::tasks {

/// How an interpreter that checks something is used: once, and with its output dropped.
sandbox::Surroundings for_checking();

/// Interpreters for our own helpers, where no code of a model runs. A helper keeps nothing between calls, so a few
/// serve any number of tasks. Any thread may use them.
class Judges {
 public:
  /// The same ones for an equal `setup`, for as long as anyone holds them.
  static std::shared_ptr<Judges> shared(const sandbox::Setup& setup);
  explicit Judges(sandbox::Setup setup) : setup_(std::move(setup)) {}

  /// See `sandbox::Python::call`.
  Result<sandbox::Frame> call(const std::string& module, const std::string& function, const sandbox::Frame& arguments,
                              const Deadline& deadline);

 private:
  Result<std::unique_ptr<sandbox::Python>> borrow(const Deadline& deadline);

  const sandbox::Setup setup_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<sandbox::Python>> idle_;
  size_t made_ = 0;
};

}  // namespace smith::tasks
