#include "workspace/secrets/history_cache.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/file_lock.h"
#include "base/text.h"
#include "schema/codec.h"
#include "workspace/diff/version.h"
#include "workspace/view/tree_folders.h"

namespace smith::workspace {
namespace {

// `smith cache prune` knows these two names.
constexpr const char* kHistoryLock = "lock";
constexpr const char* kHistoryRecord = "ready.json";
/// Each update adds a pack, and git slows down with many.
constexpr int64_t kMaxHistoryUpdates = 50;

}  // namespace

fs::path histories_folder() { return scratch_folder() / "histories"; }

Result<HistoryCache> HistoryCache::open(const fs::path& work_tree, const Deadline& deadline) {
  HistoryCache cache;
  const std::string name = printable(first_bytes(work_tree.filename().string(), 40));
  cache.folder_ = histories_folder() / fmt::format("{}-{}", name, diff::hash_of(work_tree.string()));
  ::mkdir(histories_folder().c_str(), 0700);
  ::mkdir(cache.folder_.c_str(), 0700);
  cache.lock_ = wait_for_lock(cache.folder_ / kHistoryLock, deadline).value_or(Fd());
  SMITH_TRY(deadline.check());
  return cache;
}

PackedHistory HistoryCache::load(const std::string& rules, const fs::path& packs) const {
  if (!lock_) return {};
  const PackedHistory kept = schema::parse<PackedHistory>(read_file(folder_ / kHistoryRecord, 256 << 20).value_or(""))
                                 .value_or(PackedHistory());
  if (kept.version != PackedHistory::kVersion || kept.rules != rules || kept.updates >= kMaxHistoryUpdates) return {};
  const auto take = [&](const std::string& name) { return link_or_copy(folder_ / name, packs / name).has_value(); };
  return std::ranges::all_of(kept.files, take) ? kept : PackedHistory();
}

void HistoryCache::save(const PackedHistory& history, const fs::path& packs) const {
  if (!lock_) return;
  // The record is removed first and written last, so that a crash cannot leave a partial entry that looks complete.
  std::error_code error;
  fs::remove(folder_ / kHistoryRecord, error);
  for (const diff::Entry& entry : diff::list_folder(folder_).value_or(std::vector<diff::Entry>())) {
    if (entry.name != kHistoryLock && !fs::equivalent(folder_ / entry.name, packs / entry.name, error)) {
      remove_tree(folder_ / entry.name);
    }
  }
  const auto keep = [&](const std::string& name) {
    return fs::exists(folder_ / name, error) || link_or_copy(packs / name, folder_ / name).has_value();
  };
  if (std::ranges::all_of(history.files, keep)) {
    ignore(write_file(folder_ / kHistoryRecord, to_text(schema::write(history))));
  }
}

Result<> link_or_copy(const fs::path& from, const fs::path& to) {
  std::error_code error;
  if (!fs::is_regular_file(fs::symlink_status(from, error))) return fail(Cause::system, "{} is gone", from.string());
  fs::create_hard_link(from, to, error);
  if (error) fs::copy_file(from, to, error);
  if (error) return fail(Cause::system, "cannot copy {}: {}", from.string(), error.message());
  return {};
}

}  // namespace smith::workspace
