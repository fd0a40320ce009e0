#pragma once

#include "base/deadline.h"

namespace smith {

/// A steady clock that stands still while this process is suspended, such as by Ctrl-Z, SIGSTOP or a frozen control
/// group. Every `Deadline` with a time limit uses it. Until `watch_for_suspension` is called, it is `Clock::now()`.
Clock::time_point running_now();

/// Starts a thread that reads the clock ten times a second. A process cannot catch SIGSTOP or the freezer, so a long
/// gap between two readings is the only sign that it was suspended.
void watch_for_suspension();

}  // namespace smith
