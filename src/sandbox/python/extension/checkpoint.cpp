#include "sandbox/python/extension/checkpoint.h"

#include <Python.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>

#include "base/fd.h"
#include "sandbox/python/extension/channel.h"

namespace smith::extension {
namespace {

constexpr int kRevival = 4;

// Written to make the last checkpoint exit. A signal would do, but one tier allows none.
int retirement = -1;

// Returns only in a copy that is to take over.
void sleep_until_revived() {
  // The host must see the channel close when the live interpreter dies. Its number stays taken.
  ::dup3(kRevival, kChannel, O_CLOEXEC);
  std::array<pollfd, 2> watched{{{retirement, POLLIN, 0}, {kRevival, POLLIN, 0}}};
  while (::poll(watched.data(), watched.size(), -1) < 0) {
  }
  if (watched[0].revents != 0) ::_exit(0);

  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{.msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  if (::recvmsg(kRevival, &message, MSG_CMSG_CLOEXEC) != 1 || CMSG_FIRSTHDR(&message) == nullptr) ::_exit(0);
  int received = -1;
  std::memcpy(&received, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof received);
  const Fd fresh(received);
  ::dup3(fresh.get(), kChannel, O_CLOEXEC);
}

// Forks twice, so that the copy is a child of the jail's init and `os.wait()` never waits for it. The process in the
// middle borrows our memory, since copying that is most of a step's cost. No signal may be open meanwhile.
pid_t fork_orphan() {
  volatile pid_t orphan = -1;
  const pid_t middle = ::vfork();
  if (middle == 0) {
    orphan = ::fork();
    if (orphan == 0) return 0;
    ::_exit(0);
  }
  if (middle > 0) ::waitpid(middle, nullptr, 0);
  return orphan;
}

}  // namespace

pid_t take_checkpoint() {
  // The last copy goes once this one is made, so that its end does not hold up the fork.
  const Fd last(std::exchange(retirement, ::eventfd(0, EFD_CLOEXEC)));
  const auto retire_last = [&] { ::eventfd_write(last.get(), 1); };
  if (retirement < 0) {
    retire_last();
    return -1;
  }

  // A signal that a step sends to its whole group must not reach the copy.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  PyOS_BeforeFork();
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t copy = fork_orphan();
  if (copy == 0) {
    sleep_until_revived();
    for (const timespec at_once{}; ::sigtimedwait(&all, nullptr, &at_once) > 0;) {
    }
  }
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (copy == 0) {
    PyOS_AfterFork_Child();
  } else {
    PyOS_AfterFork_Parent();
    retire_last();
  }
  return copy;
}

}  // namespace smith::extension
