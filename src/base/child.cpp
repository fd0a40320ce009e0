#include "base/child.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <cstring>

#include "base/clip.h"
#include "base/environment.h"
#include "base/io.h"

namespace smith {
namespace {

struct SpawnSettings {
  posix_spawnattr_t attributes{};
  posix_spawn_file_actions_t actions{};
  std::vector<Fd> copies;

  SpawnSettings() {
    posix_spawnattr_init(&attributes);
    posix_spawn_file_actions_init(&actions);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  }
  SpawnSettings(const SpawnSettings&) = delete;
  ~SpawnSettings() {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  }

  Result<> pass(const std::map<int, int>& fds) {
    const int end = std::max(3, fds.empty() ? 0 : fds.rbegin()->first + 1);
    for (int theirs = 0; theirs < end; ++theirs) {
      if (const auto ours = fds.find(theirs); ours != fds.end()) {
        // Copy it above every target number first, so that placing one descriptor cannot overwrite the source of the
        // next.
        if (!copies.emplace_back(::fcntl(ours->second, F_DUPFD_CLOEXEC, end))) return fail_errno("cannot pass a file");
        posix_spawn_file_actions_adddup2(&actions, copies.back().get(), theirs);
      } else if (theirs <= STDERR_FILENO) {
        posix_spawn_file_actions_addopen(&actions, theirs, "/dev/null", O_RDWR, 0);
      } else {
        posix_spawn_file_actions_addclose(&actions, theirs);
      }
    }
    posix_spawn_file_actions_addclosefrom_np(&actions, end);
    return {};
  }
};

}  // namespace

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (const std::string& string : strings) pointers.push_back(const_cast<char*>(string.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Exit Exit::from_wait_status(int status) {
  return WIFSIGNALED(status) ? Exit{.signal = WTERMSIG(status)} : Exit{.code = WEXITSTATUS(status)};
}

std::string Exit::describe() const {
  if (signal == 0) return fmt::format("exited with code {}", code);
  const char* name = sigabbrev_np(signal);
  return name != nullptr ? fmt::format("was killed by SIG{}", name) : fmt::format("was killed by signal {}", signal);
}

Result<Child> Child::spawn(const Command& command) {
  const std::string& name = command.argv.at(0);
  const std::optional<fs::path> program = name.find('/') == std::string::npos ? find_program(name) : name;
  if (!program) return fail(Error{Cause::system, fmt::format("cannot run {}: it is not on PATH", name), ENOENT});

  SpawnSettings settings;
  SMITH_TRY(settings.pass(command.fds));
  if (!command.folder.empty()) posix_spawn_file_actions_addchdir_np(&settings.actions, command.folder.c_str());
  pid_t pid = 0;
  errno = ::posix_spawn(&pid, program->c_str(), &settings.actions, &settings.attributes, c_strings(command.argv).data(),
                        c_strings(command.environment).data());
  if (errno != 0) return fail_errno("cannot run {}", name);
  Child child(pid, Fd(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0))));
  if (!child.pidfd_) return fail_errno("cannot watch {}", name);
  return child;
}

Child::Child(Child&& other) noexcept : pid_(std::exchange(other.pid_, 0)), pidfd_(std::move(other.pidfd_)) {}

Child& Child::operator=(Child&& other) noexcept {
  std::swap(pid_, other.pid_);
  std::swap(pidfd_, other.pidfd_);
  return *this;
}

Child::~Child() {
  signal(SIGKILL);
  detach();
}

Result<Exit> Child::wait(const Deadline& deadline) const {
  SMITH_TRY(deadline.wait(fd(), POLLIN));
  // The child is not reaped yet, so that its process id cannot be reused before we signal its group.
  siginfo_t ended{};
  if (::waitid(P_PID, static_cast<id_t>(pid_), &ended, WEXITED | WNOWAIT) != 0) return fail_errno("cannot wait");
  return ended.si_code == CLD_EXITED ? Exit{.code = ended.si_status} : Exit{.signal = ended.si_status};
}

void Child::signal(int number) const {
  if (pid_ > 0) ::kill(-pid_, number);
}

void Child::detach() {
  while (pid_ > 0 && ::waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
  }
  pid_ = 0;
}

Result<Captured> capture(Command command, const Deadline& deadline, size_t max_bytes, std::string_view input) {
  const Fd in = SMITH_TRY(file_in_memory(input));
  Pipe out = SMITH_TRY(make_pipe());
  Pipe err = SMITH_TRY(make_pipe());
  command.fds.insert({{0, in.get()}, {1, out.write.get()}, {2, err.write.get()}});
  const Child child = SMITH_TRY(Child::spawn(command));
  out.write.reset();
  err.write.reset();

  Captured captured;
  Clip errors(16384);
  std::array<pollfd, 3> watched{{{out.read.get(), POLLIN, 0}, {err.read.get(), POLLIN, 0}, {child.fd(), POLLIN, 0}}};
  while (true) {
    SMITH_TRY(deadline.wait(watched).context(command.argv[0]));
    // Stop once the child has ended and its pipes are empty. Waiting for them to close could take for ever, because a
    // process that the child left running may hold them open.
    if (watched[0].revents == 0 && watched[1].revents == 0) break;
    for (pollfd& stream : std::span(watched).first(2)) {
      if (stream.revents == 0) continue;
      std::string bytes;
      const size_t count = SMITH_TRY(read_some(stream.fd, bytes, deadline));
      if (stream.fd == out.read.get()) {
        captured.out += bytes;
      } else {
        errors.append(bytes);
      }
      if (count == 0) stream.fd = -1;
    }
    if (captured.out.size() > max_bytes)
      return fail(Cause::input, "{} wrote over {} bytes", command.argv[0], max_bytes);
  }
  captured.exit = SMITH_TRY(child.wait(deadline));
  captured.err = errors.text();
  return captured;
}

}  // namespace smith
