#pragma once

#include "base/files.h"
#include "base/io.h"

namespace smith::jail {

/// A private folder in $TMPDIR for a jail's files, which is removed with its owner. The owner holds a lock on it, so
/// one that a killed process has left can be told from one in use.
class TempStore {
 public:
  static Result<TempStore> make();

  TempStore(TempStore&& other) noexcept : path_(std::exchange(other.path_, {})), lock_(std::move(other.lock_)) {}
  TempStore& operator=(TempStore&&) = delete;
  ~TempStore();

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  TempStore(fs::path path, Fd lock) : path_(std::move(path)), lock_(std::move(lock)) {}

  fs::path path_;
  Fd lock_;
};

/// Removes this user's stores whose owners have died, and gives their number.
Result<size_t> clear_dead_stores();

}  // namespace smith::jail
