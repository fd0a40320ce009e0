#include "workspace/updates/stamps.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "workspace/diff/version.h"
#include "workspace/snapshot/tree_scan.h"

namespace smith::workspace {
namespace {

constexpr auto kNamesNotStamped =
    std::to_array<std::string_view>({".git", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"});

struct Stamper {
  TreeScan& tree;
  const std::set<std::string>& skipped;
  const Deadline& deadline;
  FileStamps stamps;

  Result<> visit(const std::string& folder) {
    SMITH_TRY(deadline.check());
    const Result<ScannedFolder>& scanned = tree.list(folder);
    if (!scanned) return folder.empty() ? fail(Cause::input, "{}", scanned.error().message) : Result<>();
    for (const ScannedEntry& entry : scanned->entries) {
      std::string path = diff::below(folder, entry.name);
      if (std::ranges::count(kNamesNotStamped, entry.name) > 0 || entry.name.starts_with(kStagingPrefix)) continue;
      if (skipped.contains(path)) continue;
      if (entry.is_folder()) {
        SMITH_TRY(visit(path));
      } else if (entry.is_file_or_link()) {
        stamps.emplace_hint(stamps.end(), std::move(path), entry.stamp);
      }
    }
    return {};
  }
};

}  // namespace

FileStamp stamp_from(const struct stat& status) {
  const int64_t changed = diff::in_nanoseconds(status.st_ctim);
  return {status.st_size, diff::in_nanoseconds(status.st_mtim),
          changed > diff::now_ns() - kCoarsestTickNs ? 0 : changed, status.st_ino};
}

std::optional<FileStamp> stamp_file(const fs::path& root, const std::string& path) {
  struct stat status{};
  if (::lstat((root.native() + "/" + path).c_str(), &status) != 0) return std::nullopt;
  if (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode)) return std::nullopt;
  return stamp_from(status);
}

Result<FileStamps> stamp_files(TreeScan& tree, const std::set<std::string>& skipped, const LargeParts& large,
                               const Deadline& deadline) {
  std::set<std::string> all = skipped;
  all.insert(large.folders.begin(), large.folders.end());
  all.insert(large.files.begin(), large.files.end());
  Stamper stamper{tree, all, deadline};
  SMITH_TRY(stamper.visit(""));
  for (const std::string& path : large.project_files) {
    if (lies_among(path, skipped) || !diff::open_parent(tree.root(), path)) continue;
    if (const std::optional<FileStamp> stamp = stamp_file(tree.root(), path)) stamper.stamps[path] = *stamp;
  }
  return std::move(stamper.stamps);
}

bool lies_among(const std::string& path, const std::set<std::string>& paths) {
  for (size_t end = path.find('/'); end != std::string::npos; end = path.find('/', end + 1)) {
    if (paths.contains(path.substr(0, end))) return true;
  }
  return paths.contains(path);
}

}  // namespace smith::workspace
