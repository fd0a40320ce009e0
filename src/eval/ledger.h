#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>

#include "base/deadline.h"
#include "base/files.h"

namespace smith::eval {

/// What an evaluation has spent or reserved, over all the processes that have ever worked in its folder. A killed
/// one's reservations stay charged. Any thread may use it.
class Ledger {
 public:
  Ledger(const fs::path& folder, std::optional<double> ceiling_usd);

  /// Raises the sum to what the journals show, in case the file was lost.
  Result<> catch_up(double spent_usd);

  /// Sets money aside for a request. If it does not fit, it first waits for this process's other requests, which
  /// mostly cost less than they reserved. False means that the ceiling forbids it.
  Result<bool> reserve(double usd);
  /// Replaces a reservation by the actual cost. Call it after each `reserve` that returned true.
  Result<> settle(double reserved_usd, double spent_usd);

 private:
  /// Replaces the stored sum by `change(sum)`. If that is empty, it stores nothing and returns false.
  Result<bool> update(const std::function<std::optional<double>(double)>& change);

  fs::path file_;
  std::optional<double> ceiling_usd_;
  std::mutex mutex_;
  std::condition_variable settled_;
  size_t in_flight_ = 0;
};

}  // namespace smith::eval
