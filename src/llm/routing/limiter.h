#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "base/deadline.h"

namespace smith::llm {

/// Spaces requests evenly. It is thread-safe.
class RateLimiter {
 public:
  explicit RateLimiter(std::optional<double> per_minute) : interval_(per_minute ? 60 / *per_minute : 0) {}

  /// Reserves the next free time, and returns the wait until then. If that wait is over `patience`, it reserves
  /// nothing.
  std::optional<Seconds> book(Seconds patience, Clock::time_point now = Clock::now());

 private:
  Seconds interval_;
  std::mutex mutex_;
  Clock::time_point next_;
};

/// Tracks which API keys may be used, and from when. It is thread-safe.
class KeyRing {
 public:
  struct Turn {
    size_t key = 0;
    Seconds wait{0};
  };

  explicit KeyRing(size_t keys) : ready_(keys, Clock::time_point{}) {}

  /// The key to use next. It stays the same for as long as it works, because a prompt cache belongs to one account.
  /// After that it is the key that becomes free first. Returns nothing once all keys are retired.
  std::optional<Turn> next(Clock::time_point now = Clock::now());
  void rest(size_t key, Seconds duration, Clock::time_point now = Clock::now());
  void retire(size_t key);

 private:
  std::mutex mutex_;
  std::vector<std::optional<Clock::time_point>> ready_;
  size_t current_ = 0;
};

}  // namespace smith::llm
