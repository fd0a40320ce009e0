#pragma once

#include "base/deadline.h"
#include "protocol/outcome.h"

namespace smith::cli {

inline constexpr int kExitSolved = 0;
inline constexpr int kExitNotSolved = 1;
inline constexpr int kExitBadInput = 2;
inline constexpr int kExitFailed = 3;
inline constexpr int kExitNeedsReview = 4;

/// Catches SIGINT, SIGTERM and SIGHUP, and gives a deadline that the first of them cancels.
Deadline watch_for_interruption();

/// 128 plus the signal that was caught.
int interrupted_exit_code();

int exit_code_of(const Outcome& outcome);
int exit_code_of(const Error& error);

}  // namespace smith::cli
