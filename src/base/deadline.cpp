#include "base/deadline.h"

#include <sys/eventfd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <mutex>

#include "base/fd.h"
#include "base/running_clock.h"

namespace smith {

struct Cancellation::State {
  Fd event{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  std::atomic<bool> requested = false;
};

Cancellation::Cancellation() : state_(std::make_shared<State>()) {}

void Cancellation::request() const {
  state_->requested = true;
  eventfd_write(fd(), 1);
}

bool Cancellation::requested() const { return state_->requested; }

int Cancellation::fd() const { return state_->event.get(); }

struct TaskClock::State {
  std::mutex mutex;
  /// A new clock shows `Clock::now()`, however long the process has been suspended before.
  Clock::duration behind = running_now() - Clock::now();
  std::optional<Clock::time_point> paused_at;
};

TaskClock::TaskClock() : state_(std::make_shared<State>()) {}

void TaskClock::pause() const {
  const std::scoped_lock lock(state_->mutex);
  if (!state_->paused_at) state_->paused_at = running_now();
}

void TaskClock::resume() const {
  const std::scoped_lock lock(state_->mutex);
  if (state_->paused_at) state_->behind += running_now() - *state_->paused_at;
  state_->paused_at.reset();
}

Clock::time_point TaskClock::now() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->paused_at.value_or(running_now()) - state_->behind;
}

Deadline Deadline::by(TaskClock clock) const {
  Deadline timed = *this;
  if (at_ != Clock::time_point::max()) timed.at_ = clock.now() + (at_ - now());
  timed.clock_ = std::move(clock);
  return timed;
}

Deadline Deadline::within(Seconds duration) const {
  // Without a `TaskClock`, time would keep running while the process is suspended.
  Deadline sooner = clock_ ? *this : by(TaskClock());
  // Comparing first keeps a huge duration from overflowing the clock.
  if (duration < remaining() - Seconds(1e-3)) {
    sooner.at_ = sooner.now() + std::chrono::duration_cast<Clock::duration>(std::max(duration, Seconds(0)));
  }
  return sooner;
}

Deadline Deadline::or_when(Cancellation cancellation) const {
  Deadline either = *this;
  either.cancellations_.push_back(std::move(cancellation));
  return either;
}

Seconds Deadline::remaining() const { return std::max(Seconds(at_ - now()), Seconds(0)); }

bool Deadline::cancelled() const { return std::ranges::any_of(cancellations_, &Cancellation::requested); }

Result<> Deadline::check() const {
  if (cancelled()) return fail(Cause::cancelled, "interrupted");
  if (now() >= at_) return fail(Cause::timeout, "the time ran out");
  return {};
}

Result<> Deadline::wait(std::span<pollfd> fds) const {
  std::vector<pollfd> watched(fds.begin(), fds.end());
  for (const Cancellation& cancellation : cancellations_) watched.push_back({cancellation.fd(), POLLIN, 0});
  while (true) {
    SMITH_TRY(check());
    const int milliseconds = static_cast<int>(std::ceil(std::min(remaining().count(), 3600.0) * 1000));
    const int ready = ::poll(watched.data(), watched.size(), milliseconds);
    if (ready < 0 && errno != EINTR) return fail_errno("cannot wait");
    if (ready <= 0 || cancelled()) continue;
    std::copy_n(watched.begin(), fds.size(), fds.begin());
    return {};
  }
}

Result<> Deadline::wait(int fd, short events) const {
  pollfd one{fd, events, 0};
  return wait({&one, 1});
}

Result<> Deadline::sleep(Seconds duration) const {
  ignore(within(duration).wait({}));
  return check();
}

}  // namespace smith
