#include "workspace/diff/base_print.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "base/parallel.h"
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
  std::set<std::string, std::less<>> left_out;
  for (const std::string& path : request.excluded) left_out.insert(decode_path(path));
  for (const std::string& path : paths) {
    if (path.ends_with("/journal.jsonl")) left_out.insert(fs::path(path).parent_path());
  }
  std::erase_if(paths, [&](const std::string& path) {
    for (size_t end = path.find('/'); end != std::string::npos; end = path.find('/', end + 1)) {
      if (left_out.contains(std::string_view(path).substr(0, end))) return true;
    }
    return left_out.contains(path);
  });
  if (!std::ranges::is_sorted(paths)) std::ranges::sort(paths);

  const Fd base(::open(folders.base.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  std::vector<std::string> prints(paths.size());
  std::vector<int64_t> times(paths.size());
  SMITH_TRY(for_each_in_parallel(paths.size(), [&](size_t at) {
    struct stat status{};
    ::fstatat(base.get(), paths[at].c_str(), &status, AT_SYMLINK_NOFOLLOW);
    const std::string print = print_of(folders.base, paths[at], status, paths.size() <= kMaxFilesRead);
    if (!print.empty()) prints[at] = hash_of(paths[at]) + print;
    times[at] = in_nanoseconds(status.st_mtim);
    return Result<>();
  }));

  std::string all;
  std::vector<std::pair<int64_t, std::string_view>> written;
  for (size_t at = 0; at < paths.size(); ++at) {
    all += prints[at];
    if (!prints[at].empty()) written.emplace_back(times[at], paths[at]);
  }
  const size_t named = std::min(written.size(), kNewestNamed);
  std::ranges::partial_sort(written, written.begin() + static_cast<ptrdiff_t>(named), std::greater());
  written.resize(named);
  std::string lines = hash_of(all) + "\n";
  for (const auto& [time, path] : written) lines += fmt::format("{} {}\n", time, encode_path(path));
  return lines;
}

}  // namespace smith::workspace::diff
