#pragma once

#include <poll.h>

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/result.h"

namespace smith {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

inline double seconds_since(Clock::time_point start) { return Seconds(Clock::now() - start).count(); }

/// A request to stop, which cannot be taken back. Copies share it, and any thread may use them.
class Cancellation {
 public:
  Cancellation();

  /// Safe in a signal handler.
  void request() const;
  [[nodiscard]] bool requested() const;
  /// Becomes readable on `request`, and stays so.
  [[nodiscard]] int fd() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// A clock that stands still while its task waits in a queue. Copies share it. Any thread may read it, and one at a
/// time may pause it.
class TaskClock {
 public:
  TaskClock();

  void pause() const;
  void resume() const;
  [[nodiscard]] Clock::time_point now() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// When a blocking call must give up: at a certain time, or when one of its cancellations is requested. By default it
/// never does.
class Deadline {
 public:
  static Deadline after(Seconds duration) { return Deadline{}.within(duration); }

  /// This deadline, or `duration` from now if that is sooner.
  [[nodiscard]] Deadline within(Seconds duration) const;
  /// This deadline, or `cancellation` if that comes first.
  [[nodiscard]] Deadline or_when(Cancellation cancellation) const;
  /// This deadline, measured by `clock`. Deadlines that are derived from it use that clock too.
  [[nodiscard]] Deadline by(TaskClock clock) const;

  /// The time on this deadline's clock. Use it to measure anything that counts against a budget.
  [[nodiscard]] Clock::time_point now() const { return clock_ ? clock_->now() : Clock::now(); }
  /// The time left. It is never negative, and is over a century if there is no time limit.
  [[nodiscard]] Seconds remaining() const;
  [[nodiscard]] bool cancelled() const;
  [[nodiscard]] const std::vector<Cancellation>& cancellations() const { return cancellations_; }

  /// Fails with `Cause::cancelled` or `Cause::timeout` once the deadline has come.
  Result<> check() const;
  /// Waits until one of `fds` is ready and fills in their `revents`. Fails like `check`, even if one is ready.
  Result<> wait(std::span<pollfd> fds) const;
  Result<> wait(int fd, short events) const;
  /// Fails like `check` if the deadline comes first.
  Result<> sleep(Seconds duration) const;

 private:
  Clock::time_point at_ = Clock::time_point::max();
  std::vector<Cancellation> cancellations_;
  std::optional<TaskClock> clock_;
};

}  // namespace smith
