#include "workspace/view/disk_room.h"

#include <fcntl.h>
#include <sys/statvfs.h>

#include "base/environment.h"
#include "base/fd.h"
#include "base/text.h"
#include "workspace/diff/changes.h"
#include "workspace/view/tree_folders.h"

namespace smith::workspace {
namespace {

constexpr off_t kLeastRoomBytes = 32 << 10;
constexpr uint64_t kNearlyFullBytes = 256 << 20;

/// Only an allocation shows a spent quota or a lack of inodes. Gives the `errno` of that lack, or 0.
int allocation_error(const fs::path& folder, off_t bytes) {
  const Fd file(::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600));
  if (file && ::fallocate(file.get(), 0, 0, bytes) == 0) return 0;
  if (errno == ENOSPC || errno == EDQUOT) return errno;
  // This file system cannot allocate ahead, so its count of free blocks must do.
  struct statvfs disk{};
  return ::statvfs(folder.c_str(), &disk) == 0 && disk.f_blocks > 0 && disk.f_bavail == 0 ? ENOSPC : 0;
}

Result<> require_room_in(const fs::path& folder, bool suspected) {
  struct statvfs disk{};
  const bool nearly_full = suspected && ::statvfs(folder.c_str(), &disk) == 0 && disk.f_blocks > 0 &&
                           disk.f_bavail * disk.f_frsize < kNearlyFullBytes;
  const int code =
      nearly_full ? ENOSPC : allocation_error(folder, suspected ? off_t{diff::kMaxFileBytes} : kLeastRoomBytes);
  if (code == 0) return {};
  return fail(Error{Cause::system,
                    fmt::format("the disk that holds {} is full ({}); make room there, and then go on", folder.string(),
                                std::generic_category().message(code)),
                    code});
}

}  // namespace

bool mentions_full_disk(std::string_view text) {
  // Go and Node begin these words with a small letter.
  return contains(text, "o space left on device") || contains(text, "isk quota exceeded");
}

Result<> require_disk_room(bool suspected) {
  SMITH_TRY(require_room_in(scratch_folder(), suspected));
  // A jail without namespaces has its /tmp there.
  return suspected ? require_room_in(environment("TMPDIR").value_or("/tmp"), true) : Result<>();
}

}  // namespace smith::workspace
