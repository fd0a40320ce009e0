#include "eval/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

#include "base/private_files.h"

namespace smith::eval {

Result<std::optional<FileLock>> FileLock::try_take(const fs::path& path) {
  Fd file = SMITH_TRY(open_private_file(path, O_RDWR));
  if (::flock(file.get(), LOCK_EX | LOCK_NB) == 0) return std::optional(FileLock(std::move(file)));
  if (errno == EWOULDBLOCK) return std::nullopt;
  return fail_errno("an evaluation needs a file system with locks, and cannot lock {}", path.string());
}

Result<FileLock> FileLock::take(const fs::path& path, const Deadline& deadline) {
  for (Seconds pause(0.001);; pause = std::min(pause * 2, Seconds(0.1))) {
    std::optional<FileLock> lock = SMITH_TRY(try_take(path));
    if (lock) return std::move(*lock);
    SMITH_TRY(deadline.sleep(pause).context("waiting for " + path.string()));
  }
}

}  // namespace smith::eval
