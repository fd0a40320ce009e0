#include "sandbox/jail/box/supervisor.h"

#include <grp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "sandbox/jail/box/broker/broker.h"
#include "sandbox/jail/box/init.h"
#include "sandbox/jail/box/kernel_files.h"
#include "sandbox/jail/box/landlock.h"
#include "sandbox/jail/box/namespaces.h"
#include "sandbox/jail/box/ports.h"
#include "sandbox/jail/box/program.h"
#include "sandbox/jail/box/smith_watch.h"
#include "sandbox/jail/box/suspender.h"
#include "sandbox/jail/sanitizer.h"
#include "sandbox/jail/temp_store.h"

namespace smith::jail {
namespace {

// Raises a wall unless the policy turns it off, and records a missing one with its reason.
template <class Raise>
auto try_wall(Plan& plan, const std::string& name, Raise raise) -> decltype(raise()) {
  const bool off = std::ranges::count(plan.policy.disabled_walls, name) > 0;
  decltype(raise()) raised = off ? fail(Cause::system, "turned off in the sandbox config") : raise();
  if (!raised) plan.walls.missing[name] = raised.error().message;
  if (raised && std::ranges::count(plan.walls.active, name) == 0) plan.walls.active.push_back(name);
  return raised;
}

[[noreturn]] void become_init(int control, Plan& plan) {
  plan.smith_stat.reset();
  plan.smith.reset();
  if (const Result<> ran = run_init(control, plan); !ran) {
    send_failure(control, ran.error());
  }
  // In a pid namespace the kernel does this when the first process exits.
  if (plan.walls.tier != Tier::namespaces) kill_descendants();
  ::_exit(0);
}

// For a jail with no pid namespace of its own.
Result<pid_t> fork_init(int control, Plan& plan) {
  std::error_code error;
  if (!fs::exists(fmt::format("/proc/self/task/{}/children", ::getpid()), error)) {
    return fail(Cause::system, "this kernel lists no process's children, so nothing could end a jail's processes");
  }
  if (plan.cgroup == nullptr) plan.walls.active.emplace_back("watchdog");
  const pid_t init = ::fork();
  if (init < 0) return fail_errno("cannot start a process");
  if (init == 0) become_init(control, plan);
  return init;
}

// Why a policy cannot do with the landlock tier. Empty if it can.
std::string_view need_of_namespaces(const Policy& policy) {
  if (!policy.root.empty()) return "an image can be the jail's root only in a user namespace";
  if (policy.network) return "a command can have the network only in a user namespace";
  return policy.ports.empty() ? "" : "one port of the host can be opened only in a user namespace";
}

Result<pid_t> start_under_landlock(int control, Plan& plan, const fs::path& store) {
  if (const std::string_view need = need_of_namespaces(plan.policy); !need.empty()) {
    return fail(Cause::system, "{}: {}", need, plan.walls.missing["namespaces"]);
  }
  std::error_code error;
  SMITH_TRY(plan_for_landlock(plan, fs::canonical(store, error)));
  if (plan.landlock < kLandlockSignals && !plan.is_interpreter()) {
    plan.walls.missing["signals"] = "before Linux 6.12, a command can signal this user's other processes";
  }
  return fork_init(control, plan);
}

// Waits until `control` closes or smith or init exits, and then kills the jail. It does not rely on init for that:
// where signals are not confined, the program may have stopped or killed it.
void wait_and_end_jail(pid_t init, int control, Plan& plan, const std::vector<Fd>& listeners) {
  plan.fds.clear();
  plan.revival.reset();
  const Fd ended(static_cast<int>(::syscall(SYS_pidfd_open, init, 0)));
  Suspender suspender(plan.smith_stat.get(), init);
  relay_ports(listeners, {{control, POLLRDHUP, 0}, {ended.get(), POLLIN, 0}, {plan.smith.get(), POLLIN, 0}},
              [&] { return suspender.follow_smith(); });
  if (plan.needs_broker()) kill_callers_of(init);
  ::kill(init, SIGKILL);
  ::waitpid(init, nullptr, 0);
  if (plan.walls.tier != Tier::namespaces) kill_descendants();
}

Result<> take_descriptors(Plan& plan, const std::vector<int>& numbers, std::vector<Fd> fds) {
  for (size_t at = 0; at < fds.size(); ++at) {
    if (at < numbers.size()) {
      Fd& place = numbers[at] == kSmithStatFd ? plan.smith_stat
                  : numbers[at] == kRevivalFd ? plan.revival
                                              : plan.fds[numbers[at]];
      place = std::move(fds[at]);
    } else if (::setns(fds[at].get(), 0) != 0) {
      return fail_errno("cannot join the workspace");
    }
  }
  return {};
}

Result<> run_under_landlock(int control, Plan& plan) {
  if (plan.landlock < kLandlockMoves) {
    return fail(Cause::system,
                "no kernel wall can be had, so no code will run. Namespaces: {}. Landlock: {}. See `smith doctor`",
                plan.walls.missing["namespaces"],
                plan.landlock > 0 ? "it needs Linux 5.19" : plan.walls.missing["landlock"]);
  }
  const TempStore store = SMITH_TRY(TempStore::make());
  const pid_t init = SMITH_TRY(start_under_landlock(control, plan, store.path()));
  wait_and_end_jail(init, control, plan, {});
  return {};
}

Result<> run_in_strongest_tier(int control, Plan& plan) {
  if (plan.policy.root == "/") {
    plan_for_container(plan);
    const pid_t init = SMITH_TRY(fork_init(control, plan));
    wait_and_end_jail(init, control, plan, {});
    return {};
  }
  const auto in_child = [&](Fd link) {
    if (plan.needs_no_init()) exec_as_first_process(plan, std::move(link));
    link.reset();
    become_init(control, plan);
  };
  Result<FirstProcess> first = try_wall(plan, "namespaces", [&] { return start_in_namespaces(plan, in_child); });
  if (!first) return first.error().cause == Cause::input ? fail(first.error()) : run_under_landlock(control, plan);
  if (plan.needs_no_init()) return act_as_init_from_outside(control, plan, first->pid, std::move(first->link));
  wait_and_end_jail(first->pid, control, plan, first->listeners);
  return {};
}

}  // namespace

Result<> supervise_jail(int control, BoxRequest request, std::vector<Fd> fds, const Entry& entry) {
  if (request.program.argv.empty()) return fail(Cause::system, "no program was named");
  ::signal(SIGCHLD, SIG_DFL);
  ::umask(022);
  ::setgroups(0, nullptr);  // Drops root's supplementary groups. It fails harmlessly for other users.
  ::prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
  Plan plan{.policy = std::move(request.policy),
            .program = std::move(request.program),
            .entry = entry,
            .walls = {.active = {"process", "limits", "seccomp"}}};
  plan.smith = SMITH_TRY(watch_smith(control));
  if (auto cgroup = try_wall(plan, "cgroup", [&] { return Cgroup::make(plan.policy); }))
    plan.cgroup = std::move(*cgroup);
  if (kSanitized && entry) plan.shadow_bytes = number_after(read_setting("/proc/self/status"), "VmData:") << 10;
  plan.landlock = try_wall(plan, "landlock", landlock_version).value_or(0);
  SMITH_TRY(take_descriptors(plan, request.fds, std::move(fds)));
  return run_in_strongest_tier(control, plan);
}

}  // namespace smith::jail
