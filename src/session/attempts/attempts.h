#pragma once

#include <functional>

#include "session/session.h"

namespace smith::session {

struct AttemptOptions {
  int64_t count = 1;
  int64_t at_once = 1;  ///< If it is 1, all runs on the caller's thread.
  /// Gives the observer of an attempt, or with 0 that of a tie-break. Each is called on its attempt's thread.
  std::function<Observer&(int64_t number)> observer_of;
  std::function<void()> on_open = [] {};  ///< Called once the run has its folder.
  /// Called before the answers are compared, which may run code. It may wait, and fails only if it is interrupted.
  std::function<Result<>()> before_choice = [] { return Result<>(); };
  /// Chooses among a stored run's attempts as they are, so that the chosen one can get a message.
  bool makes_no_steps = false;
  /// If the model or the sandbox fails one attempt, the run has failed, whatever the others have found.
  bool needs_all = false;
};

/// An input error if there are too few steps for each attempt to make one.
Result<> check_attempt_count(int64_t count, const Limits& limits);

/// Makes several attempts at a task under one budget, or goes on with them, and chooses one.
///
/// Each attempt is a `Session` with a folder of its own inside the run's. At the end, the chosen one's events are
/// copied into the run's journal. From then on the run is like any other: it can be applied, replayed and followed up.
/// The arguments and errors are those of `Session::open` and `finish_turn`. `observer` gets only the run's own events.
Result<TurnResult> run_attempts(const Task& task, const Result<sandbox::Setup>& setup, const SessionOptions& options,
                                const AttemptOptions& attempts, Observer& observer, const Deadline& until);

}  // namespace smith::session
