#include "sandbox/jail/box/fork_loop.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>

#include "sandbox/jail/box/kernel_files.h"
#include "sandbox/jail/box/program.h"
#include "sandbox/jail/box/smith_watch.h"
#include "sandbox/jail/box/supervisor.h"
#include "sandbox/jail/sanitizer.h"

namespace smith::jail {
namespace {

constexpr int kRequests = 3;
constexpr int kReadOnlyRoot = 4;

// Opens a read-only copy of the root as `kReadOnlyRoot`. That needs a user namespace, which the fork server must not
// enter, so a child that shares our descriptors does it.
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

// Ignoring SIGCHLD would reap the forks too, but would leave their CPU time out of ours.
void reap_forks(int /*signal*/) {
  const int before = errno;
  while (::waitpid(-1, nullptr, WNOHANG) > 0) {
  }
  errno = before;
}

// Forks a supervisor for the next socket on `requests`. Returns false once `requests` has closed.
bool fork_supervisor(int requests, const Entry& entry) {
  std::vector<Fd> sockets;
  if (!await_smith(requests) || !receive_descriptors(requests, sockets, Deadline{})) return false;
  if (sockets.size() != 1 || ::fork() != 0) return true;
  ::close(requests);
  ::setpgid(0, 0);  // If the fork server dies, its group is killed, and the supervisor must still clean up.
  const int control = sockets.front().get();
  if (!await_smith(control)) ::_exit(0);
  std::vector<Fd> fds;
  Result<BoxRequest> request = receive_request(control, fds, Deadline{});
  const Result<> served =
      request ? supervise_jail(control, std::move(*request), std::move(fds), entry) : fail(request.error());
  if (!served) send_failure(control, served.error());
  ::_exit(0);
}

}  // namespace

Result<> exec_fork_server(char** argv) {
  if (kSanitized) {
    ::setenv("LD_PRELOAD", kSanitizerRuntime, 1);
    ::setenv("ASAN_OPTIONS", kSanitizerOptions, 1);
  }
  open_read_only_root();
  std::error_code error;
  // The root stays open across exec, because the program may find its libraries relative to its own path.
  const std::string program = fs::canonical(argv[0], error).relative_path();
  ::execveat(kReadOnlyRoot, program.c_str(), argv, environ, 0);
  ::execv(argv[0], argv);
  return fail_errno("cannot run {}", argv[0]);
}

void serve_forks(size_t count, const Entry& entry) {
  ::close(kReadOnlyRoot);
  if (kSanitized && ::dup2(kSanitizerReportFd, STDERR_FILENO) >= 0) ::close(kSanitizerReportFd);
  ::signal(SIGCHLD, reap_forks);
  ignore_termination_signals();
  for (size_t served = 1; fork_supervisor(kRequests, entry); ++served) {
    if (served == count) return;
  }
  ::close(kRequests);
  while (::wait(nullptr) > 0 || errno == EINTR) {
  }
  ::_exit(0);
}

Result<> serve_forks_in_container(int control, const BoxRequest& request) {
  // The image's programs have our uid, and could otherwise read our memory and descriptors.
  if (::prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) != 0) return fail_errno("cannot protect the container's first process");
  ::prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
  ::signal(SIGCHLD, SIG_IGN);
  SMITH_TRY(send(control, BoxReply{}));
  while (fork_supervisor(control, {})) {
  }
  kill_descendants();
  // Under an engine that runs as root, our user could not remove these files from outside.
  remove_tree(request.folder);
  return {};
}

}  // namespace smith::jail
