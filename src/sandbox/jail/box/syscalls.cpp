#include "sandbox/jail/box/syscalls.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>

#include <bit>

#include "sandbox/jail/box/filter/options.h"
#include "sandbox/jail/box/landlock.h"
#include "sandbox/jail/box/renames.h"

namespace smith::jail {
namespace {

Result<Fd> load_filter(const FilterOptions& options) {
  const std::string_view code = kFilters.at(std::bit_cast<uint8_t>(options));
  const sock_fprog program{static_cast<unsigned short>(code.size() / sizeof(sock_filter)),
                           reinterpret_cast<sock_filter*>(const_cast<char*>(code.data()))};
  const auto load = [&](unsigned long flags) {
    return ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
  };
  // SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, of Linux 5.19: once init has taken a call, only a fatal signal interrupts
  // it.
  constexpr unsigned long kWaitKillable = 1UL << 5;
  long listener = load(options.notifies_init ? SECCOMP_FILTER_FLAG_NEW_LISTENER | kWaitKillable : 0);
  if (listener < 0 && errno == EINVAL && options.notifies_init) listener = load(SECCOMP_FILTER_FLAG_NEW_LISTENER);
  if (listener < 0) return fail_errno("cannot load the seccomp filter");
  return Fd(options.notifies_init ? static_cast<int>(listener) : -1);
}

}  // namespace

Result<Fd> apply_syscall_filter(const Plan& plan) {
  // Where nothing confines signals, an interpreter may send none. Commands need them, so `Walls::missing` warns of it.
  FilterOptions options{.interpreter = plan.is_interpreter(),
                        .namespaces = plan.has_namespaces(),
                        .signals = plan.has_namespaces() || plan.landlock >= kLandlockSignals || !plan.is_interpreter(),
                        .counted = plan.cgroup != nullptr && !plan.is_interpreter(),
                        .notifies_init = !plan.has_namespaces() || writes_to_overlay(plan),
                        .root = plan.is_root(),
                        .open_truncation = !plan.has_namespaces() && plan.landlock < kLandlockTruncate,
                        .host_sockets = plan.policy.network && plan.landlock < kLandlockSignals};
  Result<Fd> listener = load_filter(options);
  if (listener || !options.notifies_init) return listener;
  // A process can have one listener, and some hosts have already given it one. Then attributes cannot be
  // changed, there is no broker, and renames are left to the kernel.
  options.notifies_init = false;
  return load_filter(options);
}

}  // namespace smith::jail
