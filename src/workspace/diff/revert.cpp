#include "workspace/diff/revert.h"

#include "workspace/diff/candidates.h"
#include "workspace/diff/patch.h"
#include "workspace/diff/undone.h"

namespace smith::workspace::diff {
namespace {

Result<std::vector<Change>> read_changes(const Folders& folders, const Request& request) {
  const Changes changes = SMITH_TRY(find_changes(folders, request));
  std::vector<Change> found;
  for (const ChangedFile& file : changes.files) {
    const std::string path = decode_path(file.path);
    Version fresh = SMITH_TRY(read_version(folders.base_of(path), path, kMaxFileBytes));
    Version now = SMITH_TRY(read_version(folders.view, path, kMaxFileBytes));
    found.push_back({path, std::move(fresh), std::move(now)});
  }
  return found;
}

/// All removals come first, since a folder may have taken the place of a file.
Result<> write_back(const Folders& folders, const std::vector<Change>& changes) {
  for (const Change& change : changes) {
    if (change.before.kind != Kind::absent) continue;
    SMITH_TRY(write_version(folders.view, change.path, {}));
    std::error_code error;
    for (fs::path at = fs::path(change.path).parent_path(); !at.empty(); at = at.parent_path()) {
      if (fs::is_directory(folders.base / at, error) || ::rmdir((folders.view / at).c_str()) != 0) break;
    }
  }
  for (const Change& change : changes) {
    if (change.before.kind == Kind::absent) continue;
    clear_way(folders.view, change.path);
    SMITH_TRY(write_version(folders.view, change.path, change.before));
  }
  return {};
}

}  // namespace

Result<> revert_all(const Folders& folders, const Request& request) {
  const std::vector<Change> changes = SMITH_TRY(read_changes(folders, request));
  return write_back(folders, changes);
}

}  // namespace smith::workspace::diff
