#include "sandbox/jail/box/caller.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <climits>

#include "base/files.h"

namespace smith::jail {

Caller::Caller(uint32_t pid)
    : process_(fmt::format("/proc/{}/", pid)), memory_(::open((process_ + "mem").c_str(), O_RDONLY | O_CLOEXEC)) {}

bool Caller::read(uint64_t address, void* to, size_t size) const {
  return ::pread(memory_.get(), to, size, static_cast<off_t>(address)) == static_cast<ssize_t>(size);
}

std::optional<std::string> Caller::read_path(uint64_t address) const {
  std::array<char, PATH_MAX + 1> text{};
  if (::pread(memory_.get(), text.data(), PATH_MAX, static_cast<off_t>(address)) <= 0) return std::nullopt;
  return text.data();
}

Fd Caller::open(int number) const {
  const std::string link = number == AT_FDCWD ? process_ + "cwd" : fmt::format("{}fd/{}", process_, number);
  return Fd(::open(link.c_str(), O_PATH | O_CLOEXEC));
}

Fd Caller::open(int number, std::string path, int flags) const {
  if (constexpr std::string_view kSelf = "/proc/self/"; path.starts_with(kSelf))
    path.replace(0, kSelf.size(), process_);
  return Fd(::openat(open(number).get(), path.c_str(), O_PATH | O_CLOEXEC | flags));
}

bool lies_under(int file, const std::vector<std::string>& folders) {
  std::error_code error;
  const fs::path real = fs::read_symlink(fmt::format("/proc/self/fd/{}", file), error);
  return std::ranges::any_of(folders, [&](const std::string& folder) { return is_within(real, folder); });
}

}  // namespace smith::jail
