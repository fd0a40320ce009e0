#include "journal/disk_sync.h"

#include <fcntl.h>

#include "base/fd.h"

namespace smith::journal {

Result<> sync_to_disk(const fs::path& path) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  if (file && ::fdatasync(file.get()) != 0 && (errno == ENOSPC || errno == EDQUOT || errno == EIO))
    return fail_errno("cannot write {}", path.string());
  return {};
}

Result<> BackgroundSync::start(std::vector<fs::path> paths) {
  if (running_.valid()) SMITH_TRY(running_.get());
  // If no thread can be started, the next call does the work.
  running_ = std::async(std::launch::async | std::launch::deferred, [paths = std::move(paths)]() -> Result<> {
    for (const fs::path& path : paths) SMITH_TRY(sync_to_disk(path));
    return {};
  });
  return {};
}

}  // namespace smith::journal
