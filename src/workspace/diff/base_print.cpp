#include "workspace/diff/base_print.h"

#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "workspace/diff/changes.h"
#include "workspace/diff/ignored.h"

namespace smith::workspace::diff {
namespace {

constexpr size_t kMaxFilesRead = 10'000;
constexpr size_t kMaxBytesReadOfEach = 1 << 20;
constexpr size_t kNewestNamed = 6;

/// Returns nothing for a file that is skipped. An empty file is skipped, since our own output may be redirected to it.
std::string print_of(const fs::path& base, const std::string& path, const struct stat& status, bool reads) {
  if (status.st_size == 0) return {};
  if (reads || S_ISLNK(status.st_mode)) {
    if (const Result<Version> version = read_version(base, path, kMaxBytesReadOfEach)) {
      const bool is_report = path.ends_with(".json") && contains(version->bytes, "\"total_input_tokens\"");
      return is_report ? "" : fingerprint(*version);
    }
  }
  return fmt::format("{} {}.{}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

}  // namespace

Result<std::string> print_base(const Folders& folders, const Request& request) {
  std::vector<std::string> paths = SMITH_TRY(unignored_files(folders));
  std::set<std::string> left_out;
  for (const std::string& path : request.excluded) left_out.insert(decode_path(path));
  for (const std::string& path : paths) {
    if (path.ends_with("/journal.jsonl")) left_out.insert(fs::path(path).parent_path());
  }
  std::erase_if(paths, [&](fs::path path) {
    while (!path.empty() && !left_out.contains(path)) path = path.parent_path();
    return !path.empty();
  });
  std::ranges::sort(paths);

  std::string all;
  std::vector<std::pair<int64_t, std::string>> written;
  for (const std::string& path : paths) {
    struct stat status{};
    ::lstat((folders.base / path).c_str(), &status);
    const std::string print = print_of(folders.base, path, status, paths.size() <= kMaxFilesRead);
    if (print.empty()) continue;
    all += hash_of(path) + print;
    written.emplace_back(status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec, path);
  }
  std::ranges::sort(written, std::greater());
  written.resize(std::min(written.size(), kNewestNamed));
  std::string lines = hash_of(all) + "\n";
  for (const auto& [time, path] : written) lines += fmt::format("{} {}\n", time, encode_path(path));
  return lines;
}

}  // namespace smith::workspace::diff
