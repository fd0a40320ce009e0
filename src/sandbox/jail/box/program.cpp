#include "sandbox/jail/box/program.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

#include <array>
#include <csignal>

#include "base/child.h"
#include "base/io.h"
#include "sandbox/jail/box/kernel_files.h"
#include "sandbox/jail/box/landlock.h"
#include "sandbox/jail/box/syscalls.h"

namespace smith::jail {
namespace {

constexpr std::array kTerminationSignals{SIGTERM, SIGHUP};

Result<> lower_limit(__rlimit_resource resource, int64_t value) {
  rlimit limit{};
  ::getrlimit(resource, &limit);
  limit.rlim_cur = limit.rlim_max = std::min(limit.rlim_max, static_cast<rlim_t>(value));
  if (::setrlimit(resource, &limit) != 0) return fail_errno("cannot set a resource limit");
  return {};
}

Result<> apply_limits(const Plan& plan, int64_t host_tasks) {
  const Resources& resources = plan.policy.resources;
  SMITH_TRY(lower_limit(RLIMIT_CORE, 1));  // At 0 the kernel would still pipe a dump to the host's crash handler.
  SMITH_TRY(lower_limit(RLIMIT_FSIZE, resources.scratch_mb << 20));
  SMITH_TRY(lower_limit(RLIMIT_NOFILE, plan.is_interpreter() ? 256 : 8192));
  // The limit counts a user's tasks in one user namespace. In the host's namespace that includes the user's other
  // programs, so there it is only a backstop, set above the number of tasks on the machine.
  const int64_t others = plan.needs_no_init() ? 0 : plan.has_namespaces() ? 1 : host_tasks + 256;
  SMITH_TRY(lower_limit(RLIMIT_NPROC, hard_process_limit(plan.policy) + others));
  // RLIMIT_DATA counts what can be written, where RLIMIT_AS would count what is only reserved. Compilers and virtual
  // machines map far more than they use, so commands get neither.
  if (plan.is_interpreter()) SMITH_TRY(lower_limit(RLIMIT_DATA, (resources.memory_mb << 20) + plan.shadow_bytes));
  return {};
}

// `status` moves out of the way of the program's descriptors, and stays open until the program starts.
Result<> place_descriptors(const Plan& plan, Fd& status) {
  const int end = std::max(3, plan.fds.empty() ? 0 : plan.fds.rbegin()->first + 1);
  status.reset(::fcntl(status.get(), F_DUPFD_CLOEXEC, end));
  const int null = ::open("/dev/null", O_RDWR | O_CLOEXEC);
  std::map<int, int> sources{{0, null}, {1, null}, {2, null}};
  for (const auto& [number, fd] : plan.fds) sources[number] = fd.get();
  for (auto& [number, fd] : sources) fd = ::fcntl(fd, F_DUPFD_CLOEXEC, end);
  if (::close_range(3, ~0U, CLOSE_RANGE_CLOEXEC) != 0) return fail_errno("cannot close descriptors");
  for (const auto& [number, fd] : sources) {
    if (::dup2(fd, number) < 0) return fail_errno("cannot pass a descriptor");
  }
  return {};
}

// Closes descriptors as `execve` would, and calls the plan's entry. Returns only if it fails.
Result<> call_entry(const Plan& plan) {
  // See `exec_fork_server`. In the landlock tier, Landlock and the filter guard the file.
  struct statvfs mount{};
  if (plan.has_namespaces() && ::statvfs("/proc/self/exe", &mount) == 0 && (mount.f_flag & ST_RDONLY) == 0) {
    return fail(Cause::system, "the fork server's own file could be changed");
  }
  if (::prctl(PR_SET_DUMPABLE, 1, 0, 0, 0) != 0) return fail_errno("cannot show the program to its watchdog");
  unsigned first = 3;
  for (const auto& [number, fd] : plan.fds) {
    const auto kept = static_cast<unsigned>(number);
    if (kept > first) ::close_range(first, kept - 1, 0);
    first = std::max(first, kept + 1);
  }
  if (::close_range(first, ~0U, 0) == 0) plan.entry(plan.program);
  ::_exit(127);
}

// Returns only if it fails.
Result<> become_program(const Plan& plan, Fd& status) {
  if (plan.cgroup != nullptr) SMITH_TRY(plan.cgroup->join());
  ::setpgid(0, 0);
  ::signal(SIGPIPE, SIG_DFL);
  for (const int number : kTerminationSignals) ::signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  SMITH_TRY(place_descriptors(plan, status));
  if (::chdir(plan.program.folder.c_str()) != 0) return fail_errno("cannot enter {}", plan.program.folder);
  const std::vector<char*> argv = c_strings(plan.program.argv);
  const std::vector<char*> environment = c_strings(plan.program.environment);
  const int64_t host_tasks = plan.has_namespaces() ? 0 : number_after(read_setting("/proc/loadavg"), "/");

  if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return fail_errno("cannot give up privileges");
  if (plan.landlock > 0) {
    std::vector<std::string> writable = devices_of(plan.policy);
    writable.insert(writable.end(), plan.writable.begin(), plan.writable.end());
    SMITH_TRY(apply_landlock(plan.landlock, plan.readable, plan.listable, writable));
  }
  const Fd listener = SMITH_TRY(apply_syscall_filter(plan));
  if (listener) SMITH_TRY(send(status.get(), BoxReply{}, std::array{listener.get()}));
  SMITH_TRY(apply_limits(plan, host_tasks));
  if (plan.entry) return call_entry(plan);
  ::execve(argv[0], argv.data(), environment.data());
  return fail_errno("cannot run {}", argv[0]);
}

}  // namespace

void ignore_termination_signals() {
  for (const int number : kTerminationSignals) ::signal(number, SIG_IGN);
}

void exec_program(const Plan& plan, Fd status) {
  const Error error = become_program(plan, status).error();
  send_failure(status.get(), error);
  ::_exit(127);
}

Result<Fd> await_program(int status) {
  std::vector<Fd> listeners;
  // The socket closes when the program starts.
  while (const Result<BoxReply> reply = receive_reply(status, listeners, Deadline{})) {
    if (reply->kind == BoxReply::Kind::failed) return fail(Cause::system, "{}", reply->message);
  }
  return listeners.empty() ? Fd() : std::move(listeners.front());
}

Result<StartedProgram> start_program(const Plan& plan) {
  SocketPair status = SMITH_TRY(make_socket_pair());
  const pid_t pid = ::fork();
  if (pid < 0) return fail_errno("cannot start a process");
  if (pid == 0) exec_program(plan, std::move(status.theirs));
  status.theirs.reset();
  Fd listener = SMITH_TRY(await_program(status.ours.get()));
  return StartedProgram{pid, std::move(listener)};
}

}  // namespace smith::jail
