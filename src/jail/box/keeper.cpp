#include "jail/box/keeper.h"

#include <grp.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "base/io.h"
#include "base/text.h"
#include "jail/box/init.h"
#include "jail/box/kernel_files.h"
#include "jail/box/landlock.h"
#include "jail/box/ports.h"
#include "jail/box/root.h"

namespace smith::jail {
namespace {

constexpr uid_t kInsideId = 1000;
constexpr uid_t kNobody = 65534;
constexpr int kBadPolicyExit = 2;

// Raises a wall unless the policy turns it off, and records a missing one with its reason.
template <class Raise>
auto try_wall(Plan& plan, const std::string& name, Raise raise) -> decltype(raise()) {
  const bool off = std::ranges::count(plan.policy.disabled_walls, name) > 0;
  decltype(raise()) raised = off ? fail(Cause::system, "turned off in the sandbox config") : raise();
  if (raised) {
    plan.walls.active.push_back(name);
  } else {
    plan.walls.missing[name] = raised.error().message;
  }
  return raised;
}

// RLIMIT_NPROC never binds root. With no control group, root's jail runs as nobody if nobody can use all that it shows.
bool should_run_as_nobody(const Plan& plan) {
  if (::getuid() != 0 || plan.cgroup != nullptr || plan.is_root()) return false;
  const bool has_every_id = contains(read_setting("/proc/self/uid_map"), "4294967295");
  return has_every_id && std::ranges::all_of(all_mounts(plan.policy), [](const Mount& mount) {
           struct stat status{};
           const bool absent = ::stat(mount.source.c_str(), &status) != 0;
           return absent || (mount.access == Access::read && (status.st_mode & S_IROTH) != 0);
         });
}

Result<> map_ids(pid_t init, uid_t inside, bool as_nobody) {
  const auto map = [&](uid_t own) {
    return as_nobody ? fmt::format("0 {} 1\n{} {} 1", own, inside, kNobody) : fmt::format("{} {} 1", inside, own);
  };
  return write_id_maps(std::to_string(init), map(::getuid()), map(::getgid()));
}

Result<> raise_loopback() {
  const Fd socket(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq loopback{};
  std::string_view("lo").copy(loopback.ifr_name, IFNAMSIZ);
  loopback.ifr_flags = IFF_UP;
  if (::ioctl(socket.get(), SIOCSIFFLAGS, &loopback) != 0) return fail_errno("cannot set up a private network");
  return {};
}

Result<> furnish_namespaces(Plan& plan, bool as_nobody, std::vector<Fd>& listeners) {
  if (!plan.policy.network) {
    SMITH_TRY(raise_loopback());
    listeners = SMITH_TRY(listen_on_loopback(plan.policy.ports));
  }
  constexpr std::string_view kName = "sandbox";
  ignore(::sethostname(kName.data(), kName.size()));  // Podman denies this, and gives a name of its own.
  const bool has_proc = SMITH_TRY(enter_new_root(plan.policy, all_mounts(plan.policy), plan.walls));
  if (!has_proc && plan.cgroup == nullptr) plan.walls.missing["watchdog"] = "the host refuses a private /proc";
  if (has_proc && plan.cgroup == nullptr) plan.walls.active.emplace_back("watchdog");
  if (as_nobody && (::setgid(kInsideId) != 0 || ::setuid(kInsideId) != 0)) return fail_errno("cannot leave root");
  return {};
}

[[noreturn]] void be_init(int control, Plan& plan) {
  if (const Result<> ran = run_init(control, plan); !ran) {
    ignore(send(control, Report{Report::Kind::failed, ran.error().message}));
  }
  // The end of a pid namespace's first process is the end of all.
  if (plan.walls.tier != Tier::namespaces) kill_descendants();
  ::_exit(0);
}

pid_t fork_into_namespaces(bool keeps_network) {
  const long flags = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS | SIGCHLD |
                     (keeps_network ? 0 : CLONE_NEWNET);
  // Containers hide clone3, and the older call's arguments are in another order on one architecture.
#ifdef __s390__
  return static_cast<pid_t>(::syscall(SYS_clone, 0, flags, 0, 0, 0));
#else
  return static_cast<pid_t>(::syscall(SYS_clone, flags, 0, 0, 0, 0));
#endif
}

// Fails, with nothing left running, if the host refuses any part. Some hosts grant a namespace and then deny its use,
// so only building the whole jail tells.
Result<pid_t> start_in_namespaces(int control, Plan& plan, std::vector<Fd>& listeners) {
  const bool as_nobody = should_run_as_nobody(plan);
  SocketPair link = SMITH_TRY(make_socket_pair());
  const pid_t init = fork_into_namespaces(plan.policy.network);
  if (init < 0) return fail_errno("cannot make a user namespace");
  if (init == 0) {
    link.ours.reset();
    plan_for_namespaces(plan);
    plan.walls.active.emplace_back("namespaces");
    if (char mapped = 0; ::read(link.theirs.get(), &mapped, 1) != 1) ::_exit(1);
    const Result<> built = furnish_namespaces(plan, as_nobody, listeners);
    std::vector<int> fds;
    for (const Fd& listener : listeners) fds.push_back(listener.get());
    ignore(send(link.theirs.get(), built ? Report{} : Report{Report::Kind::failed, built.error().message}, fds));
    listeners.clear();
    if (!built) ::_exit(built.error().cause == Cause::input ? kBadPolicyExit : 1);
    be_init(control, plan);
  }
  link.theirs.reset();
  Result<> built = [&]() -> Result<> {
    SMITH_TRY(map_ids(init, plan.is_root() ? 0 : kInsideId, as_nobody));
    SMITH_TRY(write_all(link.ours.get(), "m", Deadline{}));
    const Report report = SMITH_TRY(receive_report(link.ours.get(), listeners, Deadline{}));
    if (report.kind == Report::Kind::failed) return fail(Cause::system, "{}", report.message);
    return {};
  }();
  link.ours.reset();
  if (built) return init;
  int status = 0;
  ::waitpid(init, &status, 0);
  return fail(WEXITSTATUS(status) == kBadPolicyExit ? Cause::input : Cause::system, "{}", built.error().message);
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
  if (init == 0) be_init(control, plan);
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

// Where signals are not confined, the program may have stopped or killed its init, so the end does not depend on it.
void outlive(pid_t init, int control, Tier tier, const std::vector<Fd>& listeners) {
  const Fd ended(static_cast<int>(::syscall(SYS_pidfd_open, init, 0)));
  relay_ports(listeners, {{control, POLLRDHUP, 0}, {ended.get(), POLLIN, 0}});
  ::kill(init, SIGKILL);
  ::waitpid(init, nullptr, 0);
  if (tier != Tier::namespaces) kill_descendants();
}

Result<> take_descriptors(Plan& plan, const Order& order, std::vector<Fd> fds) {
  for (size_t at = 0; at < fds.size(); ++at) {
    if (at < order.fds.size()) {
      plan.fds[order.fds[at]] = std::move(fds[at]);
    } else if (::setns(fds[at].get(), 0) != 0) {
      return fail_errno("cannot join the workspace");
    }
  }
  return {};
}

}  // namespace

Result<> keep_jail(int control, const Order& order, std::vector<Fd> fds, const Entry& entry) {
  if (order.program.argv.empty()) return fail(Cause::system, "no program was named");
  ::umask(022);
  ::setgroups(0, nullptr);  // Only root can, and only root's groups are a privilege that its user did not choose.
  ::prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
  Plan plan{.policy = order.policy, .program = order.program, .walls = {.active = {"process", "limits", "seccomp"}}};
  plan.entry = entry;
  const auto cgroup = try_wall(plan, "cgroup", [&] { return Cgroup::make(plan.policy); });
  plan.cgroup = cgroup ? cgroup->get() : nullptr;
  plan.landlock = try_wall(plan, "landlock", landlock_version).value_or(0);
  SMITH_TRY(take_descriptors(plan, order, std::move(fds)));

  std::optional<TempFolder> store;
  std::vector<Fd> listeners;
  const bool in_image = plan.policy.root == "/";
  if (in_image) plan_for_container(plan);
  const Result<pid_t> strongest =
      in_image ? fork_init(control, plan)
               : try_wall(plan, "namespaces", [&] { return start_in_namespaces(control, plan, listeners); });
  if (!strongest && (in_image || strongest.error().cause == Cause::input)) return fail(strongest.error());
  pid_t init = strongest.value_or(0);
  if (init == 0) {
    if (plan.landlock < kLandlockTruncate) {
      return fail(Cause::system,
                  "no kernel wall can be had, so no code will run. Namespaces: {}. Landlock: {}. See `smith doctor`",
                  plan.walls.missing["namespaces"],
                  plan.landlock > 0 ? "it needs Linux 6.2" : plan.walls.missing["landlock"]);
    }
    store = SMITH_TRY(TempFolder::make());
    init = SMITH_TRY(start_under_landlock(control, plan, store->path()));
  }
  plan.fds.clear();
  outlive(init, control, plan.walls.tier, listeners);
  return {};
}

void be_keeper(int control, const Entry& entry) {
  ::signal(SIGCHLD, SIG_DFL);
  std::vector<Fd> fds;
  const Result<Order> order = receive_order(control, fds, Deadline{});
  const Result<> kept = order ? keep_jail(control, *order, std::move(fds), entry) : fail(order.error());
  if (!kept) ignore(send(control, Report{Report::Kind::failed, kept.error().message}));
  ::_exit(0);
}

}  // namespace smith::jail
