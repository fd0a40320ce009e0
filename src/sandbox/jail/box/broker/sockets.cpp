#include "sandbox/jail/box/broker/sockets.h"

#include <fcntl.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include <cerrno>
#include <cstring>

#include "sandbox/jail/box/landlock.h"

namespace smith::jail {
namespace {

// Empty unless the call's address is a file's.
std::string socket_path_of(const BrokeredCall& call) {
  sockaddr_un address{};
  const auto size = static_cast<socklen_t>(call.argument(2));
  if (size > sizeof address || !call.caller().read(call.argument(1), &address, size)) return {};
  if (address.sun_family != AF_UNIX) return {};
  return {address.sun_path, ::strnlen(address.sun_path, sizeof address.sun_path)};
}

// Gives the errno of `bind` or `connect`.
int use_address(int (*use)(int, const sockaddr*, socklen_t), int socket, const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path);
  return use(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 ? 0 : errno;
}

Fd copy_socket_of(const BrokeredCall& call) {
  const Fd process(static_cast<int>(::syscall(SYS_pidfd_open, call.process(), 0)));
  if (!process || !call.is_waiting()) return {};
  return Fd(static_cast<int>(::syscall(SYS_pidfd_getfd, process.get(), static_cast<int>(call.argument(0)), 0)));
}

std::string path_through(const Fd& file) { return fmt::format("/proc/self/fd/{}", file.get()); }

}  // namespace

UnixSockets::UnixSockets(const Plan& plan) : plan_(plan) {
  for (const std::string& folder : plan.writable) writable_.emplace_back(::open(folder.c_str(), O_PATH | O_CLOEXEC));
}

// A socket keeps the name that it was bound by, and programs ask for it. So the caller's own path is used, and Landlock
// judges where that leads.
int UnixSockets::bind_confined(const BrokeredCall& call, int socket, const std::string& path) const {
  std::vector<std::string> folders;
  for (const Fd& folder : writable_) folders.push_back(path_through(folder));
  if (::fchdir(call.caller().open(AT_FDCWD).get()) != 0 || ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return errno;
  return apply_landlock(plan_.landlock, {}, {}, folders) ? use_address(::bind, socket, path) : EPERM;
}

void UnixSockets::answer(const BrokeredCall& call) const {
  const bool binds = call.number() == SCMP_SYS(bind);
  const std::string path = socket_path_of(call);
  const Fd socket = path.empty() ? Fd() : copy_socket_of(call);
  if (!socket) {
    call.finish(EPERM);
    return;
  }
  const Fd peer = binds ? Fd() : call.caller().open(AT_FDCWD, path, 0);
  if (!binds && (!peer || !lies_under(peer.get(), plan_.writable))) {
    call.finish(peer ? EPERM : errno);
    return;
  }
  // A child does the rest, since `connect` may block and Landlock cannot be left. It counts against the jail's limits.
  const pid_t child = ::fork();
  if (child < 0) call.finish(errno);
  if (child != 0) return;
  if (plan_.cgroup != nullptr && !plan_.cgroup->join()) {
    call.finish(EAGAIN);
  } else {
    call.finish(binds ? bind_confined(call, socket.get(), path)
                      : use_address(::connect, socket.get(), path_through(peer)));
  }
  ::_exit(0);
}

}  // namespace smith::jail
