#include "sandbox/jail/box/broker/call.h"

#include <fcntl.h>
#include <seccomp.h>
#include <sys/ioctl.h>

#include <cerrno>

#include "sandbox/jail/box/kernel_files.h"

namespace smith::jail {

pid_t BrokeredCall::process() const {
  return static_cast<pid_t>(number_after(read_setting(fmt::format("/proc/{}/status", thread())), "\nTgid:"));
}

bool BrokeredCall::is_waiting() const { return seccomp_notify_id_valid(listener_, request_.id) == 0; }

void BrokeredCall::leave_to_kernel() const {
  seccomp_notif_resp response{.id = request_.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
  ::ioctl(listener_, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

void BrokeredCall::finish(int error) const {
  seccomp_notif_resp response{.id = request_.id, .error = -error};
  ::ioctl(listener_, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

void BrokeredCall::give(const Fd& file, int flags) const {
  seccomp_notif_addfd addition{.id = request_.id,
                               .flags = SECCOMP_ADDFD_FLAG_SEND,
                               .srcfd = static_cast<uint32_t>(file.get()),
                               .newfd_flags = static_cast<uint32_t>(flags & O_CLOEXEC)};
  if (!file || ::ioctl(listener_, SECCOMP_IOCTL_NOTIF_ADDFD, &addition) < 0) finish(errno);
}

}  // namespace smith::jail
