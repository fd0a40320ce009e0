#include "sandbox/library/pool.h"

#include <algorithm>
#include <csignal>

namespace smith::sandbox {
namespace {

constexpr size_t kMaxPoolSize = 10'000;
// A start waits for the kernel at several points, so a few at once help even on two cores. More would only queue for
// the fork server.
constexpr size_t kMaxPoolThreads = 4;
// While the pool is half full, a new jail waits this long, so as not to take the processor from the caller's first
// step.
constexpr std::chrono::milliseconds kRefillDelay{2};

}  // namespace

Pool::Pool(std::shared_ptr<const SandboxFactory> factory, size_t size) : factory_(std::move(factory)), size_(size) {}

Result<std::unique_ptr<Pool>> Pool::start(std::shared_ptr<const SandboxFactory> factory, size_t size) {
  if (size < 1 || size > kMaxPoolSize) return fail(Cause::input, "a pool's size must be 1 to {}", kMaxPoolSize);
  std::unique_ptr<Pool> pool(new Pool(std::move(factory), size));
  // A thread starts with its maker's mask, and ours must take none of the program's signals.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  try {
    while (pool->threads_.size() < std::min(size, kMaxPoolThreads)) {
      pool->threads_.emplace_back(&Pool::refill, pool.get());
    }
  } catch (const std::system_error&) {
    // Fewer will do.
  }
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (pool->threads_.empty()) return fail(Cause::system, "cannot start a thread for the pool");
  return pool;
}

Pool::~Pool() { close(); }

void Pool::close() {
  std::unique_lock lock(mutex_);
  closing_.request();
  std::vector<std::thread> threads = std::exchange(threads_, {});
  const std::deque<std::unique_ptr<Sandbox>> unused = std::exchange(ready_, {});
  const std::shared_ptr<const SandboxFactory> factory = std::exchange(factory_, nullptr);
  lock.unlock();
  wanted_.notify_all();
  changed_.notify_all();
  for (std::thread& thread : threads) thread.join();
}

void Pool::refill() {
  const Deadline until_closed = Deadline{}.or_when(closing_);
  std::unique_lock lock(mutex_);
  while (true) {
    wanted_.wait(lock, [&] { return closing_.requested() || (!failure_ && ready_.size() + starting_ < size_); });
    const auto is_urgent = [&] { return closing_.requested() || 2 * ready_.size() < size_; };
    wanted_.wait_for(lock, kRefillDelay, is_urgent);
    if (closing_.requested()) return;
    if (failure_ || ready_.size() + starting_ >= size_) continue;
    ++starting_;
    std::shared_ptr<const SandboxFactory> factory = factory_;
    lock.unlock();
    Result<std::unique_ptr<Sandbox>> started = Sandbox::start(std::move(factory), until_closed);
    lock.lock();
    --starting_;
    if (closing_.requested()) return;
    if (started) {
      ready_.push_back(std::move(*started));
    } else {
      failure_ = std::move(started.error());
    }
    changed_.notify_all();
  }
}

Result<> Pool::take_failure() {
  if (closing_.requested()) return fail(Cause::input, "the pool is closed");
  if (!failure_) return {};
  wanted_.notify_all();
  return fail(*std::exchange(failure_, std::nullopt));
}

Result<std::unique_ptr<Sandbox>> Pool::take(Seconds patience) {
  std::unique_lock lock(mutex_);
  while (changed_.wait_for(lock, patience, [&] { return !ready_.empty() || failure_ || closing_.requested(); })) {
    if (ready_.empty()) SMITH_TRY(take_failure());
    std::unique_ptr<Sandbox> sandbox = std::move(ready_.front());
    ready_.pop_front();
    failure_.reset();  // Nobody was kept waiting by it, so it is worth another try.
    wanted_.notify_one();
    // One that was killed while it waited must not be blamed on its first code.
    if (!sandbox->has_ended()) return sandbox;
  }
  return nullptr;
}

Result<bool> Pool::wait_until_full(Seconds patience) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, patience, [&] { return ready_.size() == size_ || failure_ || closing_.requested(); });
  SMITH_TRY(take_failure());
  return ready_.size() == size_;
}

}  // namespace smith::sandbox
