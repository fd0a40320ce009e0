#include "workspace/snapshot/snapshot_cache.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstring>

#include "base/text.h"
#include "workspace/diff/request.h"
#include "workspace/snapshot/copy.h"
#include "workspace/view/tree_folders.h"

namespace smith::workspace {
namespace {

/// A smaller tree is copied in a moment.
constexpr int64_t kLeastCachedFiles = 2'000;
constexpr size_t kMostCachedSnapshots = 3;
/// A snapshot is kept only if the disk has this many times its size free.
constexpr uintmax_t kFreeSpaceFactor = 10;

/// What a cache entry is called while it lies in a project's store.
constexpr const char* kEntryInStore = "cached";
constexpr const char* kVersionsFile = "versions";

SnapshotVersions read_snapshot_versions(const fs::path& file) {
  const std::string bytes = read_file(file, 1 << 30).value_or("");
  SnapshotVersions versions(bytes.size() / sizeof(uint64_t));
  if (!versions.empty()) std::memcpy(versions.data(), bytes.data(), versions.size() * sizeof(uint64_t));
  return std::ranges::is_sorted(versions) ? versions : SnapshotVersions();
}

/// Moves the entries that were used longest ago into `store`, which is about to be removed.
void evict_snapshots(const fs::path& store) {
  std::vector<std::pair<fs::file_time_type, std::string>> entries;
  std::error_code error;
  for (diff::Entry& entry : diff::list_folder(snapshots_folder()).value_or(std::vector<diff::Entry>()))
    entries.emplace_back(fs::last_write_time(snapshots_folder() / entry.name, error), entry.name);
  std::ranges::sort(entries, std::greater());
  for (size_t at = kMostCachedSnapshots; at < entries.size(); ++at)
    fs::rename(snapshots_folder() / entries[at].second, store / fmt::format("evicted-{}", at), error);
}

}  // namespace

fs::path snapshots_folder() { return scratch_folder() / "snapshots"; }

Result<> remove_cached_snapshot(const fs::path& folder) {
  // It is moved first, so that no run can take it while its files go.
  const jail::TreeFolder bin = SMITH_TRY(new_tree_folder());
  Result<> moved;
  if (::rename(folder.c_str(), (bin.path / kEntryInStore).c_str()) != 0 && errno != ENOENT)
    moved = fail_errno("cannot remove {}", folder.string());
  remove_tree(bin.path);
  return moved;
}

CachedSnapshot::CachedSnapshot(const fs::path& root, fs::path store, const Deadline& deadline)
    : entry_(snapshots_folder() /
             fmt::format("{}-{}", printable(first_bytes(root.filename().string(), 40)), diff::hash_of(root.string()))),
      store_(std::move(store)),
      scan_(std::make_unique<TreeScan>(store_ / diff::kSnapshot)) {
  const fs::path taken = store_ / kEntryInStore;
  if (::rename(entry_.c_str(), taken.c_str()) != 0) return;
  if (::rename((taken / diff::kSnapshot).c_str(), (store_ / diff::kSnapshot).c_str()) != 0) return;
  versions_ = read_snapshot_versions(taken / kVersionsFile);
  scanning_ = std::async(std::launch::async | std::launch::deferred, [scan = scan_.get(), deadline] {
    return scan->read_ahead([](const std::string& /*folder*/) { return false; }, deadline);
  });
}

std::unique_ptr<TreeScan> CachedSnapshot::take_scan() {
  // What it has not read is read when it is needed.
  if (scanning_.valid()) ignore(scanning_.get());
  return std::move(scan_);
}

CachedSnapshot::~CachedSnapshot() {
  // The run has ended before it changed the cache's snapshot, which therefore goes back as it came.
  if (scanning_.valid()) {
    take_scan();
    const fs::path taken = store_ / kEntryInStore;
    if (move_folder(store_ / diff::kSnapshot, taken / diff::kSnapshot)) ignore(move_folder(taken, entry_));
  }
  if (is_worth_keeping() && keep()) evict_snapshots(store_);
}

bool CachedSnapshot::is_worth_keeping() const {
  if (!taken_ || taken_->files < kLeastCachedFiles) return false;
  std::error_code error;
  const uintmax_t room = fs::space(store_, error).available;
  return !error && static_cast<uintmax_t>(taken_->disk_bytes) <= room / kFreeSpaceFactor;
}

Result<> CachedSnapshot::keep() const {
  const fs::path snapshot = store_ / diff::kSnapshot;
  // The user showed these to one run.
  for (const std::string& path : taken_->revealed) remove_tree(snapshot / path);

  const fs::path entry = store_ / kEntryInStore;
  SMITH_TRY(make_folders(entry));
  const SnapshotVersions& versions = taken_->versions;
  const std::string_view bytes(reinterpret_cast<const char*>(versions.data()), versions.size() * sizeof(uint64_t));
  SMITH_TRY(write_file(entry / kVersionsFile, bytes));
  SMITH_TRY(move_folder(snapshot, entry / diff::kSnapshot));
  ::mkdir(snapshots_folder().c_str(), 0700);
  // This fails if another run of the same tree has ended first.
  return move_folder(entry, entry_);
}

}  // namespace smith::workspace
