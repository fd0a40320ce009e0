#include "workspace/snapshot/tree_scan.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <memory>

#include "base/parallel.h"
#include "workspace/diff/version.h"

namespace smith::workspace {
namespace {

/// Lists a folder, with what `lstat` says of each entry. A link to a folder is an error.
Result<ScannedFolder> scan_folder(const fs::path& folder) {
  ScannedFolder scanned;
  Fd opened(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!opened || ::fstat(opened.get(), &scanned.status) != 0) return fail_errno("cannot list {}", folder.string());
  const auto close = [](DIR* stream) { ::closedir(stream); };
  const std::unique_ptr<DIR, decltype(close)> stream(::fdopendir(opened.get()), close);
  if (!stream) return fail_errno("cannot list {}", folder.string());
  const int parent = opened.release();

  while (const dirent* entry = ::readdir(stream.get())) {
    const std::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    if (entry->d_type == DT_DIR) {
      scanned.entries.push_back({std::string(name)});
    } else if (struct stat status{}; ::fstatat(parent, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
      scanned.entries.push_back({std::string(name), status.st_mode, stamp_from(status), status.st_blocks * 512});
    } else {
      scanned.entries.push_back({std::string(name), 0});
    }
  }
  std::ranges::sort(scanned.entries, {}, &ScannedEntry::name);
  return scanned;
}

}  // namespace

const Result<ScannedFolder>& TreeScan::list(const std::string& folder) {
  std::unique_lock lock(mutex_);
  if (const auto known = folders_.find(folder); known != folders_.end()) return known->second;
  lock.unlock();
  Result<ScannedFolder> scanned = scan_folder(root_ / folder);
  lock.lock();
  return folders_.try_emplace(folder, std::move(scanned)).first->second;
}

const ScannedFolder* TreeScan::known(const std::string& folder) {
  const std::scoped_lock lock(mutex_);
  const auto found = folders_.find(folder);
  return found != folders_.end() && found->second ? &*found->second : nullptr;
}

Result<> TreeScan::read_ahead(const std::function<bool(const std::string&)>& skips, const Deadline& deadline) {
  for (std::vector<std::string> level = {""}; !level.empty();) {
    SMITH_TRY(for_each_in_parallel(level.size(), [&](size_t at) {
      list(level[at]);
      return deadline.check();
    }));
    for (const std::string& folder : std::exchange(level, {})) {
      const Result<ScannedFolder>& scanned = list(folder);
      if (!scanned || (!folder.empty() && std::ranges::count(scanned->entries, "pyvenv.cfg", &ScannedEntry::name) > 0))
        continue;
      for (const ScannedEntry& entry : scanned->entries) {
        if (!entry.is_folder() || entry.name == ".git" || entry.name == "node_modules") continue;
        if (std::string path = diff::below(folder, entry.name); !skips(path)) level.push_back(std::move(path));
      }
    }
  }
  return {};
}

}  // namespace smith::workspace
