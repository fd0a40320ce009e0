#include "base/copy_data.h"

#include <sys/sendfile.h>
#include <unistd.h>

#include <algorithm>

namespace smith {

Result<> copy_data(int from, int to, const struct stat& status, const Deadline& deadline) {
  constexpr off_t kCopyStepBytes = 64 << 20;
  const bool is_sparse = status.st_blocks * 512 < status.st_size;
  for (off_t at = 0; at < status.st_size;) {
    SMITH_TRY(deadline.check());
    off_t end = status.st_size;
    if (is_sparse) {
      at = ::lseek(from, at, SEEK_DATA);
      if (at < 0) break;
      end = ::lseek(from, at, SEEK_HOLE);
      ::lseek(to, at, SEEK_SET);
    }
    const auto wanted = static_cast<size_t>(std::min(end - at, kCopyStepBytes));
    // copy_file_range shares blocks where the file system can, but fails between two file systems.
    ssize_t count = ::copy_file_range(from, &at, to, nullptr, wanted, 0);
    if (count < 0) count = ::sendfile(to, from, &at, wanted);
    if (count < 0) return fail_errno("cannot copy it");
    if (count == 0) break;
  }
  if (is_sparse && ::ftruncate(to, status.st_size) != 0) return fail_errno("cannot copy it");
  return {};
}

}  // namespace smith
