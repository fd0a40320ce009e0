#pragma once

#include "base/fd.h"
#include "base/files.h"

namespace smith::journal {

/// Reserves disk space for a file that must be written even if the disk fills up. The space is held by a file with no
/// name, so a killed process leaves nothing behind. If the file system has no such files, nothing is reserved.
class ReservedFile {
 public:
  explicit ReservedFile(const fs::path& folder);

  /// Holds at least this much from now on, if the disk has it.
  void reserve(size_t bytes);

  /// Writes `bytes` into the space that is held, and names the file `path`. It gets the mode of the file `like`.
  /// After a failure it may be tried again with fewer bytes. After a success nothing is held.
  Result<> write_as(const fs::path& path, std::string_view bytes, const fs::path& like);

  void release() { file_.reset(); }

 private:
  Fd file_;
  size_t reserved_ = 0;
};

}  // namespace smith::journal
