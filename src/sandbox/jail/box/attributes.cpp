#include "sandbox/jail/box/attributes.h"

#include <fcntl.h>
#include <seccomp.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <climits>
#include <optional>

#include "base/fd.h"
#include "base/files.h"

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
Fd open_as_caller(const AttributeCall& call, const std::string& process, int memory) {
  const std::string start = call.folder == AT_FDCWD ? process + "cwd" : fmt::format("{}fd/{}", process, call.folder);
  Fd folder(::open(start.c_str(), O_PATH | O_CLOEXEC));
  if (call.path == 0) return folder;
  std::array<char, PATH_MAX + 1> text{};
  if (::pread(memory, text.data(), PATH_MAX, static_cast<off_t>(call.path)) <= 0) return {};
  std::string path = text.data();
  if (constexpr std::string_view kSelf = "/proc/self/"; path.starts_with(kSelf)) path.replace(0, kSelf.size(), process);
  const int follow = (call.flags & AT_SYMLINK_NOFOLLOW) != 0 ? O_NOFOLLOW : 0;
  return Fd(::openat(folder.get(), path.c_str(), O_PATH | O_CLOEXEC | follow));
}

// Gives the call's errno.
int carry_out(const seccomp_notif& request, const std::vector<std::string>& writable) {
  const AttributeCall call = decode(request.data);
  const std::string process = fmt::format("/proc/{}/", request.pid);
  const Fd memory(::open((process + "mem").c_str(), O_RDONLY | O_CLOEXEC));
  const Fd file = open_as_caller(call, process, memory.get());
  if (!file) return errno;
  const std::string handle = fmt::format("/proc/self/fd/{}", file.get());
  std::error_code error;
  const fs::path real = fs::read_symlink(handle, error);
  if (std::ranges::none_of(writable, [&](const std::string& folder) { return is_within(real, folder); })) return EPERM;

  if (call.mode) return ::chmod(handle.c_str(), *call.mode & 01777) == 0 ? 0 : errno;
  std::array<timespec, 2> times{};
  if (call.times != 0 &&
      ::pread(memory.get(), times.data(), sizeof times, static_cast<off_t>(call.times)) != sizeof times) {
    return EFAULT;
  }
  return ::utimensat(AT_FDCWD, handle.c_str(), call.times != 0 ? times.data() : nullptr, 0) == 0 ? 0 : errno;
}

}  // namespace

void answer_attribute_call(int listener, const std::vector<std::string>& writable) {
  seccomp_notif* request = nullptr;
  seccomp_notif_resp* response = nullptr;
  if (seccomp_notify_alloc(&request, &response) != 0) return;
  if (seccomp_notify_receive(listener, request) == 0) {
    *response = {.id = request->id, .error = -carry_out(*request, writable)};
    seccomp_notify_respond(listener, response);
  }
  seccomp_notify_free(request, response);
}

}  // namespace smith::jail
