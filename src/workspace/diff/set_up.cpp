#include "workspace/diff/set_up.h"

#include <algorithm>

#include "workspace/diff/candidates.h"
#include "workspace/diff/changes.h"
#include "workspace/diff/ignored.h"

namespace smith::workspace::diff {
namespace {

constexpr const char* kSetUpList = "set-up-files";

bool is_lock_file(const fs::path& path) {
  const std::string name = path.filename();
  return name.ends_with(".lock") || name.ends_with("-lock.json") || name.ends_with("-lock.yaml") ||
         name.ends_with(".lockfile") || name == "go.sum" || name == "go.work.sum";
}

}  // namespace

Result<std::vector<std::string>> note_set_up(const Folders& folders, const Request& request) {
  const Sifted paths = SMITH_TRY(sift_ignored(find_candidates(folders, request).paths, folders, request));
  std::set<std::string> noted;
  std::set<fs::path> changed_folders;
  std::vector<std::string> made;
  for (const std::string& path : paths.kept) {
    const Result<Version> old = read_version(folders.base, path, kMaxFileBytes);
    if (old && old->kind == Kind::absent) {
      made.push_back(path);
    } else if (const Result<Version> now = read_version(folders.view, path, kMaxFileBytes);
               !old || !now || *old != *now) {
      noted.insert(path);
      changed_folders.insert(fs::path(path).parent_path());
    }
  }
  // A manifest that gains a dependency may be of no use without its lock file, as go.mod is without go.sum.
  for (const std::string& path : made) {
    if (is_lock_file(path) && changed_folders.contains(fs::path(path).parent_path())) noted.insert(path);
  }
  std::erase_if(made, [&](const std::string& path) { return noted.contains(path); });
  SMITH_TRY(write_path_list(folders.store / kSetUpList, noted));
  return made;
}

std::set<std::string> set_up_files(const fs::path& store) { return read_path_list(store / kSetUpList); }

bool is_set_up(const fs::path& store) { return !store.empty() && changed_ns(store / kSetUpList) != 0; }

}  // namespace smith::workspace::diff
