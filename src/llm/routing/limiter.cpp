#include "llm/routing/limiter.h"

#include <algorithm>

namespace smith::llm {

std::optional<Seconds> RateLimiter::book(Seconds patience, Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  const Clock::time_point turn = std::max(next_, now);
  if (turn - now > patience) return std::nullopt;
  next_ = turn + std::chrono::duration_cast<Clock::duration>(interval_);
  return turn - now;
}

std::optional<KeyRing::Turn> KeyRing::next(Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  std::optional<Turn> best;
  for (size_t step = 0; step < ready_.size(); ++step) {
    const size_t key = (current_ + step) % ready_.size();
    if (!ready_[key]) continue;
    const Seconds wait = std::max(*ready_[key], now) - now;
    if (!best || wait < best->wait) best = {key, wait};
  }
  if (best) current_ = best->key;
  return best;
}

void KeyRing::rest(size_t key, Seconds duration, Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  if (ready_[key]) ready_[key] = std::max(*ready_[key], now + std::chrono::duration_cast<Clock::duration>(duration));
  if (current_ == key) current_ = (key + 1) % ready_.size();
}

void KeyRing::retire(size_t key) {
  const std::lock_guard lock(mutex_);
  ready_[key].reset();
}

}  // namespace smith::llm
