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

namespace smith::extension {
namespace {

constexpr int kChannel = 3;  // The socket to smith.
constexpr int kRevival = 4;  // The socket over which smith wakes a checkpoint, by sending it a new channel.
constexpr size_t kMostDescriptors = 256;  // The jail's limit for an interpreter.

// An eventfd that makes the latest checkpoint exit. A signal cannot be used, since the landlock tier may deny them.
int retirement = -1;

// Returns only in a copy that is to take over.
void sleep_until_revived(int end) {
  // Our copy of the channel is replaced, so that smith sees the channel close when the live interpreter dies.
  ::dup3(kRevival, kChannel, O_CLOEXEC);
  std::array<pollfd, 2> watched{{{end, POLLIN, 0}, {kRevival, POLLIN, 0}}};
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

// Forks twice, so that the copy is a child of the jail's init and `os.wait()` never waits for it. Returns as `fork`
// does.
pid_t fork_orphan() {
  const Fd pid_of_orphan(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  const pid_t middle = pid_of_orphan ? ::fork() : -1;
  if (middle < 0) return -1;
  if (middle == 0) {
    const pid_t orphan = ::fork();
    if (orphan == 0) return 0;
    if (orphan > 0) ::eventfd_write(pid_of_orphan.get(), static_cast<eventfd_t>(orphan));
    ::_exit(0);
  }
  ::waitpid(middle, nullptr, 0);
  eventfd_t orphan = 0;
  return ::eventfd_read(pid_of_orphan.get(), &orphan) == 0 ? static_cast<pid_t>(orphan) : -1;
}

// Returns as `fork` does. The copy exits when `end` becomes readable, unless that is -1.
pid_t fork_sleeper(int end) {
  // A signal that a step sends to its whole group must not reach the copy.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  PyOS_BeforeFork();
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t copy = fork_orphan();
  if (copy == 0) {
    sleep_until_revived(end);
    // Discards the signals that arrived while it slept.
    for (const timespec at_once{}; ::sigtimedwait(&all, nullptr, &at_once) > 0;) {
    }
  }
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (copy == 0) {
    PyOS_AfterFork_Child();
  } else {
    PyOS_AfterFork_Parent();
  }
  return copy;
}

}  // namespace

pid_t take_checkpoint() {
  // The previous checkpoint is told to exit only after the fork, so that its exit does not slow the fork.
  const Fd last(std::exchange(retirement, ::eventfd(0, EFD_CLOEXEC)));
  const pid_t copy = retirement < 0 ? -1 : fork_sleeper(retirement);
  if (copy != 0) ::eventfd_write(last.get(), 1);
  return copy;
}

pid_t take_kept_checkpoint() {
  // A fork shares the position of each open file with its parent.
  std::array<off_t, kMostDescriptors> positions{};
  for (size_t fd = 0; fd < positions.size(); ++fd) positions[fd] = ::lseek(static_cast<int>(fd), 0, SEEK_CUR);
  const pid_t copy = fork_sleeper(-1);
  for (size_t fd = 0; copy == 0 && fd < positions.size(); ++fd) {
    if (positions[fd] >= 0) ::lseek(static_cast<int>(fd), positions[fd], SEEK_SET);
  }
  return copy;
}

}  // namespace smith::extension
