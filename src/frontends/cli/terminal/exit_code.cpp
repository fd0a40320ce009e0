#include "frontends/cli/terminal/exit_code.h"

#include <atomic>
#include <csignal>

namespace smith::cli {
namespace {

const Cancellation* interruption = nullptr;
std::atomic<int> caught_signal = SIGINT;

void on_interruption(int number) {
  const int saved = errno;
  if (!interruption->requested()) caught_signal = number;
  interruption->request();
  errno = saved;
}

}  // namespace

Deadline watch_for_interruption() {
  interruption = new Cancellation;  // Never freed: a signal can come while the program exits.
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    ::sigaction(number, nullptr, &action);
    if (number == SIGHUP && action.sa_handler == SIG_IGN) continue;  // Under nohup.
    action.sa_handler = on_interruption;
    ::sigaction(number, &action, nullptr);
  }
  return Deadline{}.by(TaskClock()).or_when(*interruption);
}

int interrupted_exit_code() { return 128 + caught_signal; }

int exit_code_of(const Outcome& outcome) {
  if (outcome.stop_reason == StopReason::interrupted) return interrupted_exit_code();
  if (outcome.stop_reason == StopReason::needs_review) return kExitNeedsReview;
  return outcome.solved() ? kExitSolved : is_failure(outcome.stop_reason) ? kExitFailed : kExitNotSolved;
}

int exit_code_of(const Error& error) {
  if (error.cause == Cause::cancelled) return interrupted_exit_code();
  return error.cause == Cause::input ? kExitBadInput : kExitFailed;
}

}  // namespace smith::cli
