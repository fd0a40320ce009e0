#include "sandbox/python/spare.h"

namespace smith::sandbox {
namespace {

// One task takes no more than this many, and would only wait at its end for one that it never used.
constexpr size_t kSeries = 4;

}  // namespace

void Spare::get_ready() {
  const std::scoped_lock lock(mutex_);
  if (next_.valid() || !setup_.warm) return;
  // Where no thread can be had, it is put off until `take`.
  next_ = std::async(std::launch::async | std::launch::deferred, [this] {
    auto python = std::make_unique<Python>(setup_, surroundings_);
    ignore(python->start(Deadline{}));  // Its first use tries again, and reports.
    return python;
  });
}

Result<std::unique_ptr<Python>> Spare::take(const Deadline& deadline) {
  std::unique_lock lock(mutex_);
  std::future<std::unique_ptr<Python>> mine = std::move(next_);
  const bool in_series = ++taken_ > kSeries;
  lock.unlock();
  if (in_series) get_ready();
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
