#include "sandbox/jail/box/broker/broker.h"

#include <fcntl.h>
#include <seccomp.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

#include "base/files.h"
#include "base/text.h"
#include "sandbox/jail/box/broker/proc_files.h"
#include "sandbox/jail/box/kernel_files.h"

namespace smith::jail {
namespace {

// The NAME of /dev/shm/NAME, by which the C library keeps shared memory and semaphores. Empty for any other path.
std::string shared_memory_name(std::string_view path) {
  constexpr std::string_view kFolder = "/dev/shm/";
  if (!path.starts_with(kFolder)) return {};
  const std::string_view name = path.substr(kFolder.size());
  return contains(name, "/") || name == "." || name == ".." ? "" : std::string(name);
}

}  // namespace

Broker::Broker(const Plan& plan)
    : shared_memory_(::open(locate(plan.places, "/dev/shm").c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)),
      standard_error_(plan.fds.contains(STDERR_FILENO) ? ::fcntl(plan.fds.at(STDERR_FILENO).get(), F_DUPFD_CLOEXEC, 0)
                                                       : -1),
      sockets_(plan) {}

bool Broker::answers(const seccomp_data& call) {
  constexpr auto kCalls =
      std::to_array<int>({SCMP_SYS(open), SCMP_SYS(openat), SCMP_SYS(link), SCMP_SYS(linkat), SCMP_SYS(unlink),
                          SCMP_SYS(unlinkat), SCMP_SYS(bind), SCMP_SYS(connect), SCMP_SYS(socket)});
  return std::ranges::count(kCalls, call.nr) > 0;
}

// Only absolute paths are of interest, so the folder that an `at` call names does not matter.
void Broker::answer(const BrokeredCall& call) {
  const auto path = [&](size_t index) { return call.caller().read_path(call.argument(index)).value_or(""); };
  const auto number = [&](size_t index) { return static_cast<int>(call.argument(index)); };
  switch (call.number()) {
    case SCMP_SYS(open):
      open(call, path(0), number(1), static_cast<mode_t>(number(2)));
      break;
    case SCMP_SYS(openat):
      open(call, path(1), number(2), static_cast<mode_t>(number(3)));
      break;
    case SCMP_SYS(link):
      link(call, path(0), path(1));
      break;
    case SCMP_SYS(linkat):
      link(call, path(1), path(3));
      break;
    case SCMP_SYS(unlink):
      unlink(call, path(0), 0);
      break;
    case SCMP_SYS(unlinkat):
      unlink(call, path(1), number(2));
      break;
    case SCMP_SYS(socket):
      has_refused_tcp_ = true;
      call.finish(EPERM);
      break;
    default:
      sockets_.answer(call);
  }
}

void Broker::explain_failure() const {
  if (!has_refused_tcp_) return;
  ignore(append_to(standard_error_.get(), "\nsmith: a program asked for a TCP socket: Operation not permitted\n"));
}

void Broker::open(const BrokeredCall& call, const std::string& path, int flags, mode_t mode) {
  constexpr std::string_view kProc = "/proc/";
  // Landlock allows O_PATH anywhere.
  const std::string_view wanted = (flags & O_PATH) == 0 ? std::string_view(path) : "";
  if (wanted.starts_with(kProc)) {
    open_proc_file(call, wanted.substr(kProc.size()), flags);
  } else if (wanted == "/dev/ptmx") {
    terminals_.make(call, flags);
  } else if (wanted.starts_with("/dev/pts/")) {
    terminals_.open_peer(call, path, flags);
  } else if (const std::string name = shared_memory_name(wanted); !name.empty()) {
    // The program can put a link or a FIFO there, and the broker must neither follow the one nor wait for the other.
    const int kept = flags & (O_ACCMODE | O_APPEND | O_CREAT | O_DIRECTORY | O_EXCL | O_TRUNC);
    const int safe = O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    call.give(Fd(::openat(shared_memory_.get(), name.c_str(), kept | safe, mode & 0777)), flags);
  } else {
    call.leave_to_kernel();
  }
}

void Broker::link(const BrokeredCall& call, const std::string& from, const std::string& to) const {
  const std::string old_name = shared_memory_name(from);
  const std::string new_name = shared_memory_name(to);
  if (old_name.empty() || new_name.empty()) {
    call.leave_to_kernel();
    return;
  }
  const int folder = shared_memory_.get();
  call.finish(::linkat(folder, old_name.c_str(), folder, new_name.c_str(), 0) == 0 ? 0 : errno);
}

void Broker::unlink(const BrokeredCall& call, const std::string& path, int flags) const {
  if (const std::string name = shared_memory_name(path); name.empty()) {
    call.leave_to_kernel();
  } else {
    call.finish(::unlinkat(shared_memory_.get(), name.c_str(), flags) == 0 ? 0 : errno);
  }
}

void kill_callers_of(pid_t broker) {
  for (const Process& process : descendants()) {
    if (process.pid != broker) ::kill(process.pid, SIGKILL);
  }
}

}  // namespace smith::jail
