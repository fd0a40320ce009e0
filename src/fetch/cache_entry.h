#pragma once

#include <optional>
#include <string>

#include "base/deadline.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/progress.h"

namespace smith::fetch {

/// Waits for the exclusive lock on a lock file of the cache, and says once that another process is getting `what`.
Result<Fd> lock_to_fill(const fs::path& file, std::string_view what, const Progress& progress,
                        const Deadline& deadline);
/// Takes that lock, or gives nothing if anyone is filling or using what it guards.
Result<std::optional<Fd>> try_lock_to_change(const fs::path& file);
/// Waits for a shared lock, which needs no right to write. If the file cannot be made or its file system has no locks,
/// nobody can take the exclusive lock either, and the descriptor is empty.
Result<Fd> lock_to_use(const fs::path& file, const Deadline& deadline);

/// A folder in the cache that one process fills, and all then share. It counts only once it has been marked ready, so
/// a process that dies while filling it leaves nothing that could be mistaken for complete.
class CacheEntry {
 public:
  /// `name` is a path below the cache folder.
  explicit CacheEntry(const fs::path& name);

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] bool is_ready() const;
  Result<> mark_ready() const;

  /// Makes the folder, and waits until no other process is filling it. The lock lasts as long as the descriptor.
  Result<Fd> lock(std::string_view what, const Progress& progress, const Deadline& deadline) const;
  /// Fails, naming both amounts, unless the folder's disk has `bytes` free.
  Result<> require_room(std::string_view what, uint64_t bytes) const;

  /// A refusal by a hub is remembered for a week.
  void remember_refusal(const std::string& hub) const;
  [[nodiscard]] bool was_refused(const std::string& hub) const;

 private:
  fs::path path_;
};

}  // namespace smith::fetch
