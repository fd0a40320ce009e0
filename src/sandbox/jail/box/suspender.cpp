#include "sandbox/jail/box/suspender.h"

#include <unistd.h>

#include <array>
#include <csignal>

#include "sandbox/jail/box/kernel_files.h"

namespace smith::jail {
namespace {

constexpr std::chrono::milliseconds kLookWhileRunning{200};
/// This is shorter, because the time until the jail continues counts against its limits.
constexpr std::chrono::milliseconds kLookWhileSuspended{25};
/// A process may fork just before it is stopped, so the jail is listed again until no new process shows.
constexpr int kMostStoppingRounds = 100;

/// In a `stat` file, the state follows the program's name, which is in parentheses and may hold any character.
bool stat_says_stopped(std::string_view stat) {
  const size_t name_end = stat.rfind(')');
  return name_end != std::string_view::npos && stat.substr(name_end).starts_with(") T");
}

}  // namespace

std::chrono::milliseconds Suspender::follow_smith() {
  if (Clock::now() - looked_at_ >= kLookWhileSuspended) {
    looked_at_ = Clock::now();
    std::array<char, 128> stat{};
    const ssize_t count = ::pread(smith_stat_, stat.data(), stat.size(), 0);
    const bool suspended = count > 0 && stat_says_stopped({stat.data(), static_cast<size_t>(count)});
    if (suspended && !suspended_) stop_jail();
    if (!suspended) {
      for (const pid_t pid : std::exchange(stopped_, {})) ::kill(pid, SIGCONT);
    }
    suspended_ = suspended;
  }
  return suspended_ ? kLookWhileSuspended : kLookWhileRunning;
}

void Suspender::stop_jail() {
  for (int round = 0; round < kMostStoppingRounds; ++round) {
    const size_t known = stopped_.size();
    for (const Process& process : descendants()) {
      // A process that the jail's own code has stopped must stay so afterwards.
      if (process.pid == exempt_ || stat_says_stopped(read_setting(fmt::format("/proc/{}/stat", process.pid))))
        continue;
      if (::kill(process.pid, SIGSTOP) == 0) stopped_.insert(process.pid);
    }
    if (stopped_.size() == known) return;
  }
}

}  // namespace smith::jail
