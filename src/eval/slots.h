#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>

namespace smith::eval {

/// A counting semaphore that can be closed, and that knows how many threads wait for it.
class Slots {
  struct GiveBack {
    void operator()(Slots* slots) const {
      const std::scoped_lock lock(slots->mutex_);
      ++slots->free_;
      slots->changed_.notify_one();
    }
  };

 public:
  using Slot = std::unique_ptr<Slots, GiveBack>;

  explicit Slots(size_t count) : free_(count) {}

  /// Waits for a slot. It is empty once they are closed.
  Slot take() {
    std::unique_lock lock(mutex_);
    ++waiting_;
    changed_.wait(lock, [&] { return closed_ || free_ > 0; });
    --waiting_;
    if (closed_) return nullptr;
    --free_;
    return Slot(this);
  }

  /// Makes every `take`, now or later, return an empty slot.
  void close() {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

  [[nodiscard]] size_t waiting() const {
    const std::scoped_lock lock(mutex_);
    return waiting_;
  }

 private:
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  size_t free_;
  size_t waiting_ = 0;
  bool closed_ = false;
};

}  // namespace smith::eval
