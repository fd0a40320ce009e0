#include "fetch/disk.h"

#include <sys/stat.h>

#include <algorithm>
#include <unordered_map>

namespace smith::fetch {
namespace {

uint64_t count_bytes(const fs::path& path, std::unordered_map<ino_t, nlink_t>& names_seen) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0) return 0;
  uint64_t bytes = static_cast<uint64_t>(status.st_blocks) * 512;
  if (!S_ISDIR(status.st_mode)) {
    return status.st_nlink == 1 || ++names_seen[status.st_ino] == status.st_nlink ? bytes : 0;
  }
  for (const fs::path& entry : entries_of(path)) bytes += count_bytes(entry, names_seen);
  return bytes;
}

}  // namespace

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    entries.push_back(entry->path());
  }
  std::ranges::sort(entries);
  return entries;
}

uint64_t disk_bytes(const fs::path& path) {
  std::unordered_map<ino_t, nlink_t> names_seen;
  return count_bytes(path, names_seen);
}

double modified_at(const fs::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return 0;
  return static_cast<double>(status.st_mtim.tv_sec) + static_cast<double>(status.st_mtim.tv_nsec) / 1e9;
}

}  // namespace smith::fetch
