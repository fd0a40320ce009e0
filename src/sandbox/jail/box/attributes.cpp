#include "sandbox/jail/box/attributes.h"

#include <fcntl.h>
#include <seccomp.h>
#include <sys/stat.h>

#include <array>
#include <optional>

#include "base/fd.h"
#include "base/files.h"
#include "sandbox/jail/box/caller.h"

namespace smith::jail {
namespace {

// The arguments of chmod, fchmod, fchmodat or utimensat.
struct AttributeCall {
  int folder = AT_FDCWD;
  uint64_t path = 0;  // An address in the caller. With none, `folder` is the file.
  int flags = 0;
  std::optional<mode_t> mode;  // With none, the times are to be set.
  uint64_t times = 0;
};

AttributeCall decode(const seccomp_data& call) {
  const auto* argument = call.args;
  const int first = static_cast<int>(argument[0]);
  if (call.nr == SCMP_SYS(fchmod)) return {.folder = first, .mode = argument[1]};
  if (call.nr == SCMP_SYS(fchmodat)) return {.folder = first, .path = argument[1], .mode = argument[2]};
  if (call.nr == SCMP_SYS(chmod)) return {.path = argument[0], .mode = argument[1]};
  return {.folder = first, .path = argument[1], .flags = static_cast<int>(argument[3]), .times = argument[2]};
}

// The caller can rewrite its path at any moment, so we open the file once, and check and change it through that
// descriptor.
Fd open_as_caller(const AttributeCall& call, const Caller& caller) {
  if (call.path == 0) return caller.open(call.folder);
  const std::optional<std::string> path = caller.read_path(call.path);
  return path ? caller.open(call.folder, *path, (call.flags & AT_SYMLINK_NOFOLLOW) != 0 ? O_NOFOLLOW : 0) : Fd();
}

}  // namespace

int change_attributes(const seccomp_notif& request, const std::vector<std::string>& writable) {
  const AttributeCall call = decode(request.data);
  const Caller caller(request.pid);
  const Fd file = open_as_caller(call, caller);
  if (!file) return errno;
  if (!lies_under(file.get(), writable)) return EPERM;

  const std::string handle = fmt::format("/proc/self/fd/{}", file.get());
  if (call.mode) return ::chmod(handle.c_str(), *call.mode & 01777) == 0 ? 0 : errno;
  std::array<timespec, 2> times{};
  if (call.times != 0 && !caller.read(call.times, times.data(), sizeof times)) return EFAULT;
  return ::utimensat(AT_FDCWD, handle.c_str(), call.times != 0 ? times.data() : nullptr, 0) == 0 ? 0 : errno;
}

}  // namespace smith::jail
