#include "sandbox/jail/box/forks.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "base/io.h"
#include "sandbox/jail/box/keeper.h"
#include "sandbox/jail/box/program.h"
#include "sandbox/jail/box/syscalls.h"

namespace smith::jail {
namespace {

constexpr int kRequests = 3;
constexpr int kReadOnlyRoot = 4;

// It takes a user namespace, which the template must stay out of. So a child makes it, in our table of descriptors.
void open_read_only_root() {
  const auto copy_root = [](void*) {
    const int tree = ::open_tree(AT_FDCWD, "/", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE);
    mount_attr change{.attr_set = MOUNT_ATTR_RDONLY};
    if (::mount_setattr(tree, "", AT_EMPTY_PATH | AT_RECURSIVE, &change, sizeof change) != 0) return ::close(tree);
    return tree == kReadOnlyRoot ? ::fcntl(tree, F_SETFD, 0) : ::dup2(tree, kReadOnlyRoot);
  };
  std::vector<std::max_align_t> stack(4096);
  const pid_t child =
      ::clone(copy_root, stack.data() + stack.size(), CLONE_NEWUSER | CLONE_NEWNS | CLONE_FILES | SIGCHLD, nullptr);
  if (child > 0) ::waitpid(child, nullptr, 0);
}

// Ignoring the signal would reap them too, but hide their time from whoever measures ours.
void reap_forks(int /*signal*/) {
  const int before = errno;
  while (::waitpid(-1, nullptr, WNOHANG) > 0) {
  }
  errno = before;
}

// A keeper that has finished sends back the socket for its next jail, which spares a fork and a control group. It ends
// when the way back is full.
void keep_jails(Fd control, const Entry& entry, bool again) {
  Keeper keeper(entry, kOffersFd);
  while (keeper.serve(control.get()) && again) {
    Result<SocketPair> next = make_socket_pair();
    if (!next || !send_descriptors(kOffersFd, std::array{next->theirs.get()})) return;
    control = std::move(next->ours);
  }
}

}  // namespace

Result<> become_template(char** argv) {
  open_read_only_root();
  std::error_code error;
  // The root stays open until the program is loaded, whose libraries may be named from its own place.
  const std::string program = fs::canonical(argv[0], error).relative_path();
  ::execveat(kReadOnlyRoot, program.c_str(), argv, environ, 0);
  ::execv(argv[0], argv);
  return fail_errno("cannot run {}", argv[0]);
}

void fork_jails(size_t count, const Entry& entry) {
  ::close(kReadOnlyRoot);
  ::signal(SIGCHLD, reap_forks);
  ignore_requests_to_end();
  compile_interpreter_filter();
  constexpr int kWayBackBytes = 8192;  // The kernel makes that room for some twenty idle keepers.
  ::setsockopt(kOffersFd, SOL_SOCKET, SO_SNDBUF, &kWayBackBytes, sizeof kWayBackBytes);
  ::fcntl(kOffersFd, F_SETFL, O_NONBLOCK);
  const bool for_good = count == 0;
  while (for_good || count-- > 0) {
    std::vector<Fd> control;
    if (!receive_descriptors(kRequests, control, Deadline{}) || control.size() != 1) {
      ::close(kRequests);
      while (::wait(nullptr) > 0 || errno == EINTR) {
      }
      ::_exit(0);
    }
    if (::fork() != 0) continue;
    ::close(kRequests);
    ::setpgid(0, 0);  // If the template dies, its group is killed, and a keeper must still tidy up.
    keep_jails(std::move(control.front()), entry, for_good);
    ::_exit(0);
  }
}

}  // namespace smith::jail
