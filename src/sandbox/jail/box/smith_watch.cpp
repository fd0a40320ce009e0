#include "sandbox/jail/box/smith_watch.h"

#include <sys/socket.h>
#include <sys/syscall.h>

#include <array>

#include "base/deadline.h"

namespace smith::jail {

Result<Fd> watch_smith(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.pid <= 0) return Fd();
  Fd smith(static_cast<int>(::syscall(SYS_pidfd_open, peer.pid, 0)));
  if (!smith && errno == ESRCH) return fail(Cause::system, "smith has ended");
  return smith;
}

Result<> await_smith(int socket) {
  const Fd smith = SMITH_TRY(watch_smith(socket));
  std::array<pollfd, 2> watched{{{socket, POLLIN, 0}, {smith.get(), POLLIN, 0}}};
  SMITH_TRY(Deadline{}.wait(watched));
  if (watched[1].revents != 0) return fail(Cause::system, "smith has ended");
  return {};
}

}  // namespace smith::jail
