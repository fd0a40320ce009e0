#include "base/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/private_files.h"

namespace smith {
namespace {

Result<Fd> open_to_lock(const fs::path& path, LockOptions options) {
  if (options.target == LockTarget::private_file) return open_private_file(path, O_RDWR);
  const bool is_folder = options.target == LockTarget::folder;
  // NFS gives an exclusive lock only on a file that is open for writing.
  const int flags = is_folder ? O_RDONLY | O_DIRECTORY : O_CREAT | (options.shared ? O_RDONLY : O_RDWR);
  Fd file(::open(path.c_str(), flags | O_CLOEXEC, 0644));
  if (!file) return fail_errno("cannot {} {}", is_folder ? "open" : "write", path.string());
  return file;
}

/// Whether `path` still names `file`. The lock's last holder may have deleted it since we opened it.
Result<bool> is_still_named(const Fd& file, const fs::path& path) {
  struct stat opened{};
  struct stat named{};
  if (::fstat(file.get(), &opened) == 0 && ::stat(path.c_str(), &named) == 0) return opened.st_ino == named.st_ino;
  if (errno == ENOENT || errno == ESTALE) return false;
  return fail_errno("cannot lock {}", path.string());
}

}  // namespace

Result<std::optional<Fd>> try_lock(const fs::path& path, LockOptions options) {
  while (true) {
    Fd file = SMITH_TRY(open_to_lock(path, options));
    if (::flock(file.get(), (options.shared ? LOCK_SH : LOCK_EX) | LOCK_NB) != 0) {
      if (errno == EWOULDBLOCK) return std::optional<Fd>();
      if (!means_no_locks({.code = errno})) return fail_errno("cannot lock {}", path.string());
      return fail_errno("{} must be on a file system that has locks (for Lustre, mount with -o flock)", path.string());
    }
    const bool is_current = SMITH_TRY(is_still_named(file, path));
    if (is_current) return std::optional(std::move(file));
  }
}

Result<Fd> wait_for_lock(const fs::path& path, const Deadline& deadline, LockOptions options,
                         const std::function<void()>& on_wait) {
  std::optional<Fd> lock = SMITH_TRY(try_lock(path, options));
  if (!lock && on_wait) on_wait();
  for (Seconds pause(0.001); !lock; pause = std::min(pause * 2, Seconds(0.1))) {
    SMITH_TRY(deadline.sleep(pause).context("another program has locked " + path.string()));
    lock = SMITH_TRY(try_lock(path, options));
  }
  return std::move(*lock);
}

bool means_no_locks(const Error& error) {
  return error.code == ENOLCK || error.code == ENOSYS || error.code == EOPNOTSUPP;
}

}  // namespace smith
