#pragma once

#include <sys/stat.h>

#include <functional>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "workspace/updates/stamps.h"

namespace smith::workspace {

struct ScannedEntry {
  std::string name;
  mode_t mode = S_IFDIR;  ///< 0 if `lstat` failed. Of a folder, only the name and the kind are known.
  FileStamp stamp;
  int64_t disk_bytes = 0;

  [[nodiscard]] bool is_folder() const { return S_ISDIR(mode); }
  [[nodiscard]] bool is_file_or_link() const { return S_ISREG(mode) || S_ISLNK(mode); }
};

struct ScannedFolder {
  struct stat status{};
  std::vector<ScannedEntry> entries;  ///< Sorted by name.
};

/// Remembers the folders of a tree as they were first read. The survey, choosing the large parts, stamping the files
/// and taking the snapshot then cost one `lstat` of each file between them. Any thread may use it.
class TreeScan {
 public:
  explicit TreeScan(fs::path root) : root_(std::move(root)) {}

  [[nodiscard]] const fs::path& root() const { return root_; }
  /// `folder` is relative to the root. The reference lasts as long as this object.
  const Result<ScannedFolder>& list(const std::string& folder);
  /// Null unless `folder` has been read.
  const ScannedFolder* known(const std::string& folder);
  /// Reads the tree ahead of `list`, on several threads. It passes over the folders that it `skips`, `.git`,
  /// `node_modules`, and those in a virtual environment.
  Result<> read_ahead(const std::function<bool(const std::string&)>& skips, const Deadline& deadline);

 private:
  fs::path root_;
  std::mutex mutex_;
  std::unordered_map<std::string, Result<ScannedFolder>> folders_;
};

}  // namespace smith::workspace
