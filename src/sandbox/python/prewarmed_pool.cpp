#include "sandbox/python/prewarmed_pool.h"

namespace smith::sandbox {
namespace {

// A single task takes at most this many. Prewarming one more would only make it wait, at its end, for an unused jail.
constexpr size_t kTakenByOneTask = 4;

}  // namespace

void PrewarmedPool::prewarm() {
  const std::scoped_lock lock(mutex_);
  if (next_.valid() || !setup_.fork_server) return;
  // If no thread can be started, the work is deferred until `take`.
  next_ = std::async(std::launch::async | std::launch::deferred, [this] {
    auto python = std::make_unique<Python>(setup_, surroundings_);
    ignore(python->start(Deadline{}));  // Its first use tries again, and reports.
    return python;
  });
}

Result<std::unique_ptr<Python>> PrewarmedPool::take(const Deadline& deadline) {
  std::unique_lock lock(mutex_);
  std::future<std::unique_ptr<Python>> mine = std::move(next_);
  const bool expects_more = ++taken_ > kTakenByOneTask;
  lock.unlock();
  if (expects_more) prewarm();
  if (!mine.valid()) return std::make_unique<Python>(setup_, surroundings_);
  while (mine.wait_for(std::chrono::milliseconds(20)) == std::future_status::timeout) {
    if (const Result<> in_time = deadline.check(); !in_time) {
      lock.lock();
      abandoned_.push_back(std::move(mine));
      return fail(in_time.error());
    }
  }
  std::unique_ptr<Python> python = mine.get();
  python->reset_if_ended();
  return python;
}

}  // namespace smith::sandbox
