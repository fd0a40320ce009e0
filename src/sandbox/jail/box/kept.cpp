#include "sandbox/jail/box/kept.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "sandbox/jail/box/watchdog.h"

namespace smith::jail {

bool is_living_child(pid_t pid) {
  siginfo_t ended{};
  return pid > 1 && ::waitid(P_PID, static_cast<id_t>(pid), &ended, WEXITED | WNOHANG | WNOWAIT) == 0 &&
         ended.si_pid == 0;
}

bool KeptProcesses::keep(pid_t pid) {
  if (std::ranges::count(pids_, pid) > 0 || ::setpgid(pid, pid) != 0) return false;
  ::kill(-pid, SIGSTOP);
  pids_.push_back(pid);
  while (std::ssize(pids_) > policy_.kept_processes) drop(pids_.front());
  // The program counts too, since the new copy will hold all of its pages alone once the program has changed them.
  while (pids_.size() > 1 && take_more_memory_than(kept_memory_limit_mb(policy_), descendants())) drop(pids_.front());
  return !pids_.empty();
}

bool KeptProcesses::drop(pid_t pid) {
  if (std::erase(pids_, pid) == 0) return false;
  ::kill(-pid, SIGKILL);
  while (::waitpid(-pid, nullptr, __WALL) > 0) {
  }
  return true;
}

void KeptProcesses::release(pid_t pid) {
  if (std::erase(pids_, pid) > 0) ::kill(pid, SIGCONT);
  for (const pid_t other : pids_) ::kill(-other, SIGSTOP);
}

}  // namespace smith::jail
