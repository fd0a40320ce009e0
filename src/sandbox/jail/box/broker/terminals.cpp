#include "sandbox/jail/box/broker/terminals.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <cerrno>

#include <fmt/format.h>

namespace smith::jail {
namespace {

// As many as a private /dev/pts has. All users of the host share a few thousand.
constexpr size_t kMaxTerminals = 64;

// Without O_NOCTTY it would become the broker's own controlling terminal.
Fd open_terminal(const std::string& path, int flags) {
  return Fd(::open(path.c_str(), (flags & (O_ACCMODE | O_NONBLOCK)) | O_NOCTTY | O_CLOEXEC));
}

bool is_closed_terminal(const Fd& peer) {
  struct stat status{};
  return ::fstat(peer.get(), &status) != 0 || status.st_nlink == 0;
}

}  // namespace

void Terminals::make(const BrokeredCall& call, int flags) {
  std::erase_if(peers_, [](const auto& peer) { return is_closed_terminal(peer.second); });
  if (peers_.size() >= kMaxTerminals) {
    call.finish(ENOSPC);
    return;
  }
  const Fd master = open_terminal("/dev/ptmx", flags);
  if (unsigned number = 0; master && ::ioctl(master.get(), TIOCGPTN, &number) == 0) {
    peers_[fmt::format("/dev/pts/{}", number)] = Fd(::ioctl(master.get(), TIOCGPTPEER, O_PATH | O_CLOEXEC));
  }
  call.give(master, flags);
}

void Terminals::open_peer(const BrokeredCall& call, const std::string& path, int flags) const {
  const auto peer = peers_.find(path);
  if (peer == peers_.end() || is_closed_terminal(peer->second)) {
    call.leave_to_kernel();
    return;
  }
  call.give(open_terminal(fmt::format("/proc/self/fd/{}", peer->second.get()), flags), flags);
}

}  // namespace smith::jail
