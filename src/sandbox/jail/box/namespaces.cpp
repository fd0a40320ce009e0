#include "sandbox/jail/box/namespaces.h"

#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "base/io.h"
#include "base/text.h"
#include "sandbox/jail/box/kernel_files.h"
#include "sandbox/jail/box/ports.h"
#include "sandbox/jail/box/root.h"

namespace smith::jail {
namespace {

constexpr uid_t kInsideId = 1000;
constexpr uid_t kNobody = 65534;
constexpr int kBadPolicyExit = 2;

// RLIMIT_NPROC does not apply to root. So with no control group, root's jail runs as the user `nobody`, provided that
// this user can read every mount.
bool should_run_as_nobody(const Plan& plan) {
  if (::getuid() != 0 || plan.cgroup != nullptr || plan.is_root()) return false;
  const bool has_every_id = contains(read_setting("/proc/self/uid_map"), "4294967295");
  return has_every_id && std::ranges::all_of(all_mounts(plan.policy), [](const Mount& mount) {
           struct stat status{};
           const bool absent = ::stat(mount.source.c_str(), &status) != 0;
           return absent || (mount.access == Access::read && (status.st_mode & S_IROTH) != 0);
         });
}

struct IdMaps {
  std::string users;
  std::string groups;
};

IdMaps id_maps(uid_t inside, bool as_nobody) {
  const auto map = [&](uid_t own) {
    return as_nobody ? fmt::format("0 {} 1\n{} {} 1", own, inside, kNobody) : fmt::format("{} {} 1", inside, own);
  };
  return {map(::getuid()), map(::getgid())};
}

Result<> raise_loopback() {
  const Fd socket(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq loopback{};
  std::string_view("lo").copy(loopback.ifr_name, IFNAMSIZ);
  loopback.ifr_flags = IFF_UP;
  if (::ioctl(socket.get(), SIOCSIFFLAGS, &loopback) != 0) return fail_errno("cannot set up a private network");
  return {};
}

Result<> set_up_namespaces(Plan& plan, bool as_nobody, std::vector<Fd>& listeners) {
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

// A process may map its own id itself. A map with a second id must be written by the parent, so we wait for that.
Result<> get_ids(const IdMaps& maps, bool as_nobody, int link) {
  if (!as_nobody) return write_id_maps("self", maps.users, maps.groups);
  if (char mapped = 0; ::read(link, &mapped, 1) != 1) return fail(Cause::system, "no ids were mapped");
  return {};
}

void build_or_exit(Plan& plan, const IdMaps& maps, bool as_nobody, int link) {
  plan.walls.active.emplace_back("namespaces");
  std::vector<Fd> listeners;
  Result<> built = get_ids(maps, as_nobody, link);
  if (built) built = set_up_namespaces(plan, as_nobody, listeners);
  std::vector<int> fds;
  for (const Fd& listener : listeners) fds.push_back(listener.get());
  ignore(
      send(link, built ? BoxReply{.walls = plan.walls} : BoxReply{BoxReply::Kind::failed, built.error().message}, fds));
  if (!built) ::_exit(built.error().cause == Cause::input ? kBadPolicyExit : 1);
}

Result<Walls> await_building(FirstProcess& first, const IdMaps& maps, bool as_nobody) {
  if (as_nobody) {
    SMITH_TRY(write_id_maps(std::to_string(first.pid), maps.users, maps.groups));
    SMITH_TRY(write_all(first.link.get(), "m", Deadline{}));
  }
  BoxReply reply = SMITH_TRY(receive_reply(first.link.get(), first.listeners, Deadline{}));
  if (reply.kind == BoxReply::Kind::failed) return fail(Cause::system, "{}", reply.message);
  return std::move(reply.walls);
}

}  // namespace

Result<FirstProcess> start_in_namespaces(Plan& plan, const std::function<void(Fd)>& in_child) {
  plan_for_namespaces(plan);
  const bool as_nobody = should_run_as_nobody(plan);
  const IdMaps maps = id_maps(plan.is_root() ? 0 : kInsideId, as_nobody);
  SocketPair link = SMITH_TRY(make_socket_pair());
  FirstProcess first{.pid = fork_into_namespaces(plan.policy.network), .link = std::move(link.ours)};
  if (first.pid < 0) return fail_errno("cannot make a user namespace");
  if (first.pid == 0) {
    first.link.reset();
    build_or_exit(plan, maps, as_nobody, link.theirs.get());
    in_child(std::move(link.theirs));
    ::_exit(1);
  }
  link.theirs.reset();
  Result<Walls> walls = await_building(first, maps, as_nobody);
  if (walls) {
    plan.walls = std::move(*walls);
    return first;
  }
  first.link.reset();
  int status = 0;
  ::waitpid(first.pid, &status, 0);
  return fail(WEXITSTATUS(status) == kBadPolicyExit ? Cause::input : Cause::system, "{}", walls.error().message);
}

}  // namespace smith::jail
