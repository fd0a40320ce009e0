#include "workspace/diff/updates.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>

#include "workspace/diff/candidates.h"
#include "workspace/diff/files.h"

namespace smith::workspace::diff {
namespace {

/// A pack of git's objects may be this large.
constexpr size_t kMaxUpdateBytes = size_t{2} << 30;

}  // namespace

Result<> copy_updates(const Folders& folders, const std::set<std::string>& paths) {
  const fs::path updates = folders.store / kUpdates;
  Files removed;
  for (const std::string& path : paths) {
    if (std::error_code error; !open_parent(updates, path) || changed_ns(updates / path) == 0 ||
                               fs::is_directory(fs::symlink_status(updates / path, error)))
      removed[path] = {};
  }
  SMITH_TRY(write_files(folders.view, removed));
  for (const std::string& path : paths) {
    if (removed.contains(path)) continue;
    const Version version = SMITH_TRY(read_version(updates, path, kMaxUpdateBytes));
    clear_way(folders.view, path);
    SMITH_TRY(write_version(folders.view, path, version));
    if (struct stat status{}; ::lstat((updates / path).c_str(), &status) == 0) {
      ::utimensat(open_parent(folders.view, path).get(), fs::path(path).filename().c_str(),
                  std::array{status.st_atim, status.st_mtim}.data(), AT_SYMLINK_NOFOLLOW);
    }
  }
  return {};
}

}  // namespace smith::workspace::diff
