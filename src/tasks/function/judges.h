#pragma once

#include <condition_variable>
#include <mutex>

#include "sandbox/python/prewarmed_pool.h"

namespace smith::functions {

/// The settings of an interpreter that checks a solution: it is used once, and its output is dropped.
sandbox::Surroundings for_checking();

/// Interpreters for our own helpers, where no code of a model runs. A helper keeps nothing between calls, so a few
/// serve any number of tasks. Any thread may use them.
class Judges {
 public:
  /// The first starts at once.
  explicit Judges(const sandbox::Setup& setup);

  /// See `sandbox::Python::call`.
  Result<sandbox::Frame> call(const std::string& module, const std::string& function, const sandbox::Frame& arguments,
                              const Deadline& deadline);

 private:
  Result<std::unique_ptr<sandbox::Python>> borrow(const Deadline& deadline);

  sandbox::PrewarmedPool fresh_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<sandbox::Python>> idle_;
  size_t made_ = 0;
};

}  // namespace smith::functions
