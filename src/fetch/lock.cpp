#include "fetch/lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

namespace smith::fetch {
namespace {

constexpr Seconds kLockPause{0.1};

bool means_no_locks(int code) { return code == ENOLCK || code == ENOSYS || code == EOPNOTSUPP; }

Result<std::optional<Fd>> try_flock(const fs::path& path, int kind) {
  while (true) {
    // NFS gives an exclusive lock only on a file that is open for writing.
    Fd file(::open(path.c_str(), (kind == LOCK_EX ? O_RDWR : O_RDONLY) | O_CREAT | O_CLOEXEC, 0644));
    if (!file) return fail_errno("cannot write {}", path.string());
    if (::flock(file.get(), kind | LOCK_NB) != 0) {
      if (errno == EWOULDBLOCK) return std::optional<Fd>();
      if (!means_no_locks(errno)) return fail_errno("cannot lock {}", path.string());
      return fail_errno("{} must be on a file system that has locks (for Lustre, mount with -o flock)", path.string());
    }
    // The last holder may have deleted the file since we opened it.
    struct stat locked{};
    struct stat named{};
    if (::fstat(file.get(), &locked) == 0 && ::stat(path.c_str(), &named) == 0 && locked.st_ino == named.st_ino) {
      return std::optional(std::move(file));
    }
    if (errno != ENOENT && errno != ESTALE && named.st_ino == 0) return fail_errno("cannot lock {}", path.string());
  }
}

}  // namespace

Result<std::optional<Fd>> try_lock(const fs::path& file) { return try_flock(file, LOCK_EX); }

Result<Fd> lock_to_fill(const fs::path& file, std::string_view what, const Progress& progress,
                        const Deadline& deadline) {
  for (bool said = false;; said = true) {
    std::optional<Fd> lock = SMITH_TRY(try_lock(file));
    if (lock) return std::move(*lock);
    if (!said) progress.notice(fmt::format("Another smith is getting {}; waiting for it.", what));
    SMITH_TRY(deadline.sleep(kLockPause));
  }
}

Result<Fd> lock_to_use(const fs::path& file, const Deadline& deadline) {
  while (true) {
    Result<std::optional<Fd>> lock = try_flock(file, LOCK_SH);
    if (!lock) {
      const int code = lock.error().code;
      if (means_no_locks(code) || code == EROFS || code == EACCES || code == ENOENT) return Fd();
      return fail(lock.error());
    }
    if (*lock) return std::move(**lock);
    SMITH_TRY(deadline.sleep(kLockPause));
  }
}

}  // namespace smith::fetch
