#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "base/deadline.h"

namespace smith::llm {

/// Spaces requests evenly. Any thread may use it.
class RateLimiter {
 public:
  explicit RateLimiter(std::optional<double> per_minute) : interval_(per_minute ? 60 / *per_minute : 0) {}

  /// Books the next turn, and gives the wait for it. Books nothing where that would be over `patience`.
  std::optional<Seconds> book(Seconds patience, Clock::time_point now = Clock::now());

 private:
  Seconds interval_;
  std::mutex mutex_;
  Clock::time_point next_;
};

/// Which of some keys may be used, and when. Any thread may use it.
class KeyRing {
 public:
  struct Turn {
    size_t key = 0;
    Seconds wait{0};
  };

  explicit KeyRing(size_t keys) : ready_(keys, Clock::time_point{}) {}

  /// The key in use while it works, since prompt caches belong to accounts; then the next to be free.
  /// Empty once all are retired.
  std::optional<Turn> next(Clock::time_point now = Clock::now());
  void rest(size_t key, Seconds duration, Clock::time_point now = Clock::now());
  void retire(size_t key);

 private:
  std::mutex mutex_;
  std::vector<std::optional<Clock::time_point>> ready_;
  size_t current_ = 0;
};

}  // namespace smith::llm
