#pragma once

#include <optional>

#include "base/deadline.h"
#include "base/fd.h"
#include "base/files.h"

namespace smith::eval {

/// An exclusive lock on a file, which is made if need be. It holds between threads, processes and the clients of a
/// network file system, and ends with its owner, however that ends.
class FileLock {
 public:
  /// Nothing if another holds it.
  static Result<std::optional<FileLock>> try_take(const fs::path& path);
  static Result<FileLock> take(const fs::path& path, const Deadline& deadline);

  /// Open for reading and writing.
  [[nodiscard]] int fd() const { return file_.get(); }

 private:
  explicit FileLock(Fd file) : file_(std::move(file)) {}
  Fd file_;
};

}  // namespace smith::eval
