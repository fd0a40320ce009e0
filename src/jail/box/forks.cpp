#include "jail/box/forks.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/wait.h>

#include <csignal>

#include "jail/box/keeper.h"
#include "jail/box/syscalls.h"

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
  compile_interpreter_filter();
  for (; count > 0; --count) {
    std::vector<Fd> control;
    if (!receive_descriptors(kRequests, control, Deadline{}) || control.size() != 1) {
      ::close(kRequests);
      while (::wait(nullptr) > 0 || errno == EINTR) {
      }
      ::_exit(0);
    }
    if (::fork() != 0) continue;
    ::close(kRequests);
    be_keeper(control.front().get(), entry);
  }
}

}  // namespace smith::jail
