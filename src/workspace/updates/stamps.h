#pragma once

#include <sys/stat.h>

#include "workspace/snapshot/large_parts.h"

namespace smith::workspace {

/// Some file systems count time in steps of two seconds.
inline constexpr int64_t kCoarsestTickNs = 2'000'000'000;

/// What `lstat` says of a file, for noticing an edit without reading it.
struct FileStamp {
  int64_t size = 0;
  int64_t modified_ns = 0;
  int64_t changed_ns = 0;  ///< 0 if it changed so lately that another edit might get the same time.
  uint64_t inode = 0;

  /// Whether the file is sure to be as it was when it had the stamp `earlier`.
  [[nodiscard]] bool is_as(const FileStamp& earlier) const { return changed_ns != 0 && *this == earlier; }
  bool operator==(const FileStamp&) const = default;
};
using FileStamps = std::map<std::string, FileStamp>;

/// For a `status` that has just been read.
FileStamp stamp_from(const struct stat& status);
/// Nothing unless a file or a link is there.
std::optional<FileStamp> stamp_file(const fs::path& root, const std::string& path);

/// How the names of the folders begin in which `smith apply` prepares its files.
inline constexpr std::string_view kStagingPrefix = ".smith-apply-";

/// The files and links of `tree`. It passes over git's folders, the caches of Python's tools, and the paths
/// in `skipped`. Of `large` it has only the project's files.
Result<FileStamps> stamp_files(TreeScan& tree, const std::set<std::string>& skipped, const LargeParts& large,
                               const Deadline& deadline);

/// Whether `path` or a folder above it is one of `paths`.
bool lies_among(const std::string& path, const std::set<std::string>& paths);

}  // namespace smith::workspace
