// make-filters FILE: compiles the seccomp filter for every set of options, and writes them as C++. The build runs it,
// because compiling one filter takes a third of the time that a jail needs to start.

#include <asm/ioctls.h>
#include <asm/termbits.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/netlink.h>
#include <linux/sockios.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/socket.h>

#include <bit>
#include <cstdio>
#include <memory>
#include <utility>

#include "base/files.h"
#include "base/io.h"
#include "base/text.h"
#include "sandbox/jail/box/filter/options.h"

namespace smith::jail {
namespace {

// Calls are listed by name, and a name that this architecture lacks is skipped.
constexpr std::string_view kAlways =
    // Files. The root and Landlock decide which.
    "access chdir close close_range copy_file_range creat dup dup2 dup3 faccessat faccessat2 fadvise64 fchdir "
    "fdatasync fgetxattr flistxattr flock fstat fstatfs fsync ftruncate getcwd getdents getdents64 getxattr lgetxattr "
    "listxattr llistxattr lseek lstat mkdir mkdirat mknod mknodat newfstatat pipe pipe2 "
    "pread64 preadv preadv2 pwrite64 pwritev pwritev2 read readahead readlink readlinkat readv "
    "rmdir sendfile stat statfs statx symlink symlinkat umask write writev "
    // Memory
    "brk get_mempolicy madvise membarrier mincore mmap mprotect mremap msync munmap "
    // Waiting and time
    "alarm clock_getres clock_gettime clock_nanosleep epoll_create epoll_create1 epoll_ctl epoll_pwait epoll_pwait2 "
    "epoll_wait eventfd eventfd2 futex getitimer gettimeofday nanosleep pause poll ppoll pselect6 restart_syscall "
    "sched_yield select setitimer time timer_create timer_delete timer_getoverrun timer_gettime timer_settime "
    "timerfd_create timerfd_gettime timerfd_settime times "
    // The process itself
    "arch_prctl capget execve execveat exit exit_group fork getcpu getegid geteuid getgid getgroups getpgid getpgrp "
    "getpid getppid getpriority getrandom getresgid getresuid getrlimit getrusage getsid gettid getuid prctl "
    "riscv_flush_icache riscv_hwprobe rseq rt_sigaction rt_sigpending rt_sigprocmask rt_sigreturn rt_sigsuspend "
    "rt_sigtimedwait sched_get_priority_max sched_get_priority_min sched_getaffinity sched_getattr sched_getparam "
    "sched_getscheduler set_robust_list set_tid_address setrlimit sigaltstack signalfd signalfd4 sysinfo uname vfork "
    "wait4 waitid "
    // Sockets that it already has
    "getpeername getsockname getsockopt recvfrom recvmmsg recvmsg sendmmsg sendmsg sendto setsockopt shutdown";

// An interpreter cannot leave its process group, so that one signal ends all that a step started.
constexpr std::string_view kForCommands =
    "fallocate landlock_add_rule landlock_create_ruleset landlock_restrict_self mbind mlock munlock pidfd_open "
    "pkey_alloc pkey_free pkey_mprotect seccomp set_mempolicy setgid setpgid setregid setresgid setresuid setreuid "
    "setsid setuid splice sync_file_range tee";

// These would reach the host's files, processes or network, if the jail had none of its own.
constexpr std::string_view kInNamespaces =
    "accept accept4 bind connect inotify_add_watch inotify_init inotify_init1 inotify_rm_watch listen setpriority";
constexpr std::string_view kAimedAtAProcess =
    "prlimit64 sched_setaffinity sched_setattr sched_setparam sched_setscheduler";
constexpr std::string_view kSignals = "kill pidfd_send_signal rt_sigqueueinfo rt_tgsigqueueinfo tgkill tkill";

// Landlock does not guard a file's attributes.
constexpr std::string_view kModesAndTimes = "chmod fchmod fchmodat utimensat";
constexpr std::string_view kOwners = "chown fchown fchownat lchown";
constexpr std::string_view kExtendedAttributes = "fremovexattr fsetxattr lremovexattr lsetxattr removexattr setxattr";

constexpr std::string_view kRenames = "rename renameat renameat2";

// Memory that belongs to no process, which only a control group counts.
constexpr std::string_view kSystemVMemory = "semctl semget semop semtimedop shmat shmctl shmdt shmget";

class Filter {
 public:
  void add(uint32_t action, std::string_view names, std::initializer_list<scmp_arg_cmp> conditions = {}) {
    for (const std::string_view name : split(names, ' ')) {
      const int number = seccomp_syscall_resolve_name(std::string(name).c_str());
      if (number >= 0) add(action, number, conditions);
    }
  }
  void add(uint32_t action, int number, std::initializer_list<scmp_arg_cmp> conditions = {}) {
    const auto count = static_cast<unsigned>(conditions.size());
    if (const int code = seccomp_rule_add_array(get(), action, number, count, conditions.begin())) error_ = code;
  }
  void allow(std::string_view names, std::initializer_list<scmp_arg_cmp> conditions = {}) {
    add(SCMP_ACT_ALLOW, names, conditions);
  }

  Result<std::string> compile() {
    seccomp_attr_set(get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS);
    // A binary tree loads faster than a list, because the kernel runs a new filter once for every system call.
    seccomp_attr_set(get(), SCMP_FLTATR_CTL_OPTIMIZE, 2);
    SocketPair pair = SMITH_TRY(make_socket_pair());
    errno = -(error_ != 0 ? error_ : seccomp_export_bpf(get(), pair.theirs.get()));
    if (errno != 0) return fail_errno("cannot compile the seccomp filter");
    pair.theirs.reset();
    return read_all(pair.ours.get(), BPF_MAXINSNS * sizeof(sock_filter), Deadline{});
  }
  [[nodiscard]] scmp_filter_ctx get() const { return context_.get(); }

 private:
  std::unique_ptr<void, void (*)(void*)> context_{seccomp_init(SCMP_ACT_ERRNO(EPERM)), seccomp_release};
  int error_ = 0;
};

// The kernel reads these arguments as 32 bits, and so do we.
scmp_arg_cmp argument_is(unsigned index, uint32_t value, uint32_t mask = ~0U) {
  return {index, SCMP_CMP_MASKED_EQ, mask, value};
}

// The broker hears of each call that may have an absolute path: in an `at` call, the folder is then AT_FDCWD, which is
// negative.
void allow_paths(Filter& filter, const FilterOptions& options) {
  constexpr uint32_t kSign = 1U << 31;
  const uint32_t heard = options.has_broker() ? SCMP_ACT_NOTIFY : SCMP_ACT_ALLOW;
  const auto add_at = [&](std::string_view names, auto... conditions) {
    if (!options.has_broker()) {
      filter.allow(names, {conditions...});
      return;
    }
    filter.add(heard, names, {argument_is(0, kSign, kSign), conditions...});
    filter.allow(names, {argument_is(0, 0, kSign), conditions...});
  };
  filter.add(heard, "link unlink");
  add_at("linkat unlinkat");
  if (!options.open_truncation) {
    filter.allow("truncate");
    filter.add(heard, "open");
    add_at("openat");
    return;
  }
  // O_TRUNC works even with O_RDONLY. So it must come with a mode that Landlock takes for writing.
  constexpr uint32_t kMask = O_TRUNC | O_ACCMODE;
  for (const auto& [value, mask] :
       {std::pair<uint32_t, uint32_t>{0, O_TRUNC}, {O_TRUNC | O_WRONLY, kMask}, {O_TRUNC | O_RDWR, kMask}}) {
    filter.add(heard, "open", {argument_is(1, value, mask)});
    add_at("openat", argument_is(2, value, mask));
  }
}

void allow_processes(Filter& filter, const FilterOptions& options) {
  constexpr uint32_t kNewNamespaces =
      CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET;
  const unsigned flags = seccomp_arch_native() == SCMP_ARCH_S390X ? 1 : 0;
  filter.allow("clone", {argument_is(flags, 0, kNewNamespaces)});
  if (options.namespaces) {
    filter.allow(kAimedAtAProcess);
  } else {
    filter.allow(kAimedAtAProcess, {argument_is(0, 0)});
  }
  if (options.signals) filter.allow(kSignals);
}

void allow_sockets(Filter& filter, const FilterOptions& options) {
  // No datagram pair is allowed here, since it could send to any socket file.
  constexpr uint32_t kTypeMask = 0xF;
  for (const uint32_t type : {SOCK_STREAM, SOCK_SEQPACKET}) {
    filter.allow("socketpair", {argument_is(0, AF_UNIX), argument_is(1, type, kTypeMask)});
    if (options.has_broker()) filter.allow("socket", {argument_is(0, AF_UNIX), argument_is(1, type, kTypeMask)});
  }
  if (options.has_broker()) {
    filter.add(SCMP_ACT_NOTIFY, "bind connect");
    // Not IPv6 or UDP, which libraries try only to learn what the machine has.
    filter.add(SCMP_ACT_NOTIFY, "socket", {argument_is(0, AF_INET), argument_is(1, SOCK_STREAM, kTypeMask)});
    filter.allow("accept accept4 listen");
  }
  if (!options.namespaces) return;
  for (const uint32_t family : {AF_INET, AF_INET6}) {
    for (const uint32_t protocol : {0U, 6U, 17U})
      filter.allow("socket", {argument_is(0, family), argument_is(2, protocol)});
  }
  if (options.interpreter) return;
  filter.allow("socketpair", {argument_is(0, AF_UNIX), argument_is(1, SOCK_DGRAM, kTypeMask)});
  // The host's network has its abstract sockets too, such as a desktop's, and only Landlock can keep those away.
  if (!options.host_sockets) filter.allow("socket", {argument_is(0, AF_UNIX)});
  filter.allow("socket", {argument_is(0, AF_NETLINK), argument_is(2, NETLINK_ROUTE)});
}

// Not TIOCSTI, which types into a terminal, nor F_SETOWN, which can signal another process.
void allow_descriptor_controls(Filter& filter, const FilterOptions& options) {
  using Values = std::initializer_list<uint64_t>;
  for (const uint64_t request : Values{FIOCLEX, FIONBIO, FIONCLEX, FIONREAD, TCGETS, TIOCGPGRP, TIOCGWINSZ}) {
    filter.allow("ioctl", {argument_is(1, request)});
  }
#ifdef TCGETS2
  for (const uint64_t request : Values{TCGETS2, TCSETS2, TCSETSW2, TCSETSF2})
    filter.allow("ioctl", {argument_is(1, request)});
#endif
  for (const uint64_t command :
       Values{F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_GETLK, F_SETLK, F_SETLKW, F_OFD_GETLK,
              F_OFD_SETLK, F_OFD_SETLKW, F_GETPIPE_SZ, F_SETPIPE_SZ, F_ADD_SEALS, F_GET_SEALS}) {
    filter.allow("fcntl", {argument_is(1, command)});
  }
  if (options.interpreter) return;
  for (const uint64_t request : Values{TCFLSH, TCSBRK, TCSETS, TCSETSF, TCSETSW, TIOCGPTN, TIOCNOTTY, TIOCSCTTY,
                                       TIOCSPGRP, TIOCSPTLCK, TIOCSWINSZ}) {
    filter.allow("ioctl", {argument_is(1, request)});
  }
  // Without TIOCGPTPEER, the C library opens a terminal by its name, which the broker hears of.
  if (!options.namespaces) return;
  for (const uint64_t request :
       Values{SIOCGIFADDR, SIOCGIFCONF, SIOCGIFFLAGS, SIOCGIFINDEX, SIOCGIFNAME, TIOCGPTPEER}) {
    filter.allow("ioctl", {argument_is(1, request)});
  }
}

void allow_file_attributes(Filter& filter, const FilterOptions& options) {
  if (options.namespaces) {
    for (const std::string_view names : {kModesAndTimes, kExtendedAttributes}) filter.allow(names);
    // As root, tar and the like fail if they cannot change an owner. There is one user, so the call succeeds as a
    // no-op.
    filter.add(options.root ? SCMP_ACT_ERRNO(0) : SCMP_ACT_ALLOW, kOwners);
    filter.allow("futimesat utime utimes");
    return;
  }
  if (options.notifies_init) filter.add(SCMP_ACT_NOTIFY, kModesAndTimes);
  filter.add(SCMP_ACT_ERRNO(0), kOwners);  // There is one user, so a change of owner has nothing to do.
  filter.add(SCMP_ACT_ERRNO(ENOTSUP), kExtendedAttributes);
}

// On ENOSYS a library falls back to an older call, whose arguments a filter can read.
void hide_newer_calls(Filter& filter, const FilterOptions& options) {
  constexpr uint32_t kAbsent = SCMP_ACT_ERRNO(ENOSYS);
  filter.add(kAbsent, "clone3 openat2 io_uring_setup");
  const int first = seccomp_syscall_resolve_name("landlock_restrict_self") + 1;
  for (int number = first; first > 0 && number < first + 40; ++number) filter.add(kAbsent, number);
  filter.add(options.counted ? SCMP_ACT_ALLOW : kAbsent, "memfd_create");
  if (options.counted && options.namespaces) filter.allow(kSystemVMemory);
}

Result<std::string> compile_filter(const FilterOptions& options) {
  Filter filter;
  filter.allow(kAlways);
  filter.add(options.namespaces && options.notifies_init ? SCMP_ACT_NOTIFY : SCMP_ACT_ALLOW, kRenames);
  if (!options.interpreter) filter.allow(kForCommands);
  if (options.namespaces) filter.allow(kInNamespaces);
  allow_paths(filter, options);
  allow_processes(filter, options);
  allow_sockets(filter, options);
  allow_descriptor_controls(filter, options);
  allow_file_attributes(filter, options);
  hide_newer_calls(filter, options);
  return filter.compile();
}

Result<> write_filters(const fs::path& file) {
  // Otherwise libseccomp would refuse what the building machine's own kernel lacks.
  constexpr unsigned kLevelWithNotifications = 5;
  seccomp_api_set(kLevelWithNotifications);
  std::string table;
  for (size_t index = 0; index < kFilterCount; ++index) {
    const std::string code = SMITH_TRY(compile_filter(std::bit_cast<FilterOptions>(static_cast<uint8_t>(index))));
    table += "{\"";
    for (const char byte : code) table += fmt::format("\\{:o}", static_cast<unsigned char>(byte));
    table += fmt::format("\", {}}},\n", code.size());
  }
  return write_file(file, fmt::format("#include \"sandbox/jail/box/filter/options.h\"\n"
                                      "const smith::jail::Filters smith::jail::kFilters{{{{\n{}}}}};\n",
                                      table));
}

}  // namespace
}  // namespace smith::jail

int main(int argc, char** argv) {
  const smith::Result<> written = smith::jail::write_filters(argv[argc - 1]);
  if (!written) std::fprintf(stderr, "%s\n", written.error().message.c_str());
  return written ? 0 : 1;
}
