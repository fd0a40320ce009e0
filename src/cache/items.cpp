#include "cache/items.h"

#include <algorithm>

#include "base/environment.h"
#include "base/text.h"
#include "fetch/cache_entry.h"
#include "fetch/disk.h"
#include "journal/journal.h"
#include "llm/local/label.h"
#include "workspace/secrets/history_cache.h"
#include "workspace/snapshot/snapshot_cache.h"

namespace smith::cache {
namespace {

std::vector<fs::path> folders_in(const fs::path& parent) {
  std::vector<fs::path> found = fetch::entries_of(parent);
  std::erase_if(found, [](const fs::path& path) {
    std::error_code error;
    return !fs::is_directory(path, error);
  });
  return found;
}

/// The model server lies beside the models, and is listed with them.
std::vector<fs::path> entry_folders(ItemKind kind) {
  if (kind == ItemKind::histories) return folders_in(workspace::histories_folder());
  std::vector<fs::path> found = folders_in(cache_folder() / schema::name_of(kind));
  if (std::error_code error; kind == ItemKind::models && fs::is_directory(cache_folder() / "ollama", error)) {
    found.push_back(cache_folder() / "ollama");
  }
  return found;
}

/// The files that pruning removes from a cache entry. Its lock and its record of a refused download stay.
std::vector<fs::path> contents_of(const fs::path& entry) {
  std::vector<fs::path> found = fetch::entries_of(entry);
  std::erase_if(found,
                [](const fs::path& path) { return path.filename() == "lock" || path.filename() == "refused.json"; });
  return found;
}

bool is_split_file(const fs::path& path) { return path.extension() == ".jsonl"; }

Item entry_item(ItemKind kind, const fs::path& entry) {
  Item item{.kind = kind, .name = entry.filename(), .bytes = fetch::disk_bytes(entry), .folder = entry};
  std::vector<std::string> splits;
  for (const fs::path& path : contents_of(entry)) {
    item.changed_at = std::max(item.changed_at, fetch::modified_at(path));
    if (is_split_file(path)) splits.push_back(path.stem());
  }
  const Result<std::optional<Fd>> lock = fetch::try_lock_to_change(entry / "lock");
  item.in_use = lock && !*lock;
  if (kind == ItemKind::histories) return item;
  const bool is_whole = kind == ItemKind::models ? fetch::CacheEntry(entry).is_ready() : !splits.empty();
  item.note = is_whole ? join(splits, ", ") : "unfinished";
  if (entry.parent_path().filename() == "models") item.name = local::label_of(item.name);
  return item;
}

Item run_item(const fs::path& folder) {
  const fs::path journal = folder / journal::kFileName;
  return {.kind = ItemKind::runs,
          .name = folder.filename(),
          .bytes = fetch::disk_bytes(folder),
          .changed_at = std::max(fetch::modified_at(journal), fetch::modified_at(folder)),
          .in_use = journal::has_writer(journal),
          .folder = folder};
}

Result<> remove_or_fail(const fs::path& path) {
  remove_tree(path);
  if (std::error_code error; !fs::exists(fs::symlink_status(path, error))) return {};
  return fail(Cause::system, "cannot remove {}: check that it is yours, and on a disk that can be written",
              path.string());
}

fs::path folder_of(ItemKind kind, const images::Cache& images) {
  if (kind == ItemKind::images) return images.folder();
  if (kind == ItemKind::histories) return workspace::histories_folder();
  if (kind == ItemKind::snapshots) return workspace::snapshots_folder();
  return (kind == ItemKind::runs ? state_folder() : cache_folder()) / schema::name_of(kind);
}

}  // namespace

Result<std::vector<Item>> list_items(ItemKind kind, const images::Cache& images) {
  std::vector<Item> items;
  if (kind == ItemKind::runs) {
    for (const fs::path& folder : folders_in(folder_of(kind, images))) items.push_back(run_item(folder));
  } else if (kind == ItemKind::snapshots) {
    for (const fs::path& folder : folders_in(folder_of(kind, images))) {
      items.push_back({.kind = kind,
                       .name = folder.filename(),
                       .bytes = fetch::disk_bytes(folder),
                       .changed_at = fetch::modified_at(folder),
                       .folder = folder});
    }
  } else if (kind == ItemKind::images) {
    const std::vector<images::Listed> listed = SMITH_TRY(images.list());
    for (const images::Listed& image : listed) {
      items.push_back({kind, image.name, image.own_bytes, image.shared_bytes, image.used_at, image.is_in_use});
    }
  } else {
    for (const fs::path& entry : entry_folders(kind)) {
      if (!contents_of(entry).empty()) items.push_back(entry_item(kind, entry));
    }
  }
  return items;
}

Result<Section> read_section(ItemKind kind, const images::Cache& images) {
  Section section{kind, folder_of(kind, images)};
  section.items = SMITH_TRY(list_items(kind, images));
  std::ranges::stable_sort(section.items, std::greater(), &Item::changed_at);
  for (const Item& item : section.items) section.bytes += item.bytes;
  if (kind == ItemKind::images) {
    section.bytes = images.bytes();
    section.max_bytes = images.max_bytes();
  }
  return section;
}

Result<bool> remove_item(const Item& item, const images::Cache& images) {
  if (item.kind == ItemKind::images) return images.remove(item.name);
  if (item.kind == ItemKind::snapshots) {
    SMITH_TRY(workspace::remove_cached_snapshot(item.folder));
    return true;
  }
  if (item.kind == ItemKind::runs) {
    if (journal::has_writer(item.folder / journal::kFileName)) return false;
    SMITH_TRY(remove_or_fail(item.folder));
    return true;
  }
  const std::optional<Fd> lock = SMITH_TRY(fetch::try_lock_to_change(item.folder / "lock"));
  if (!lock) return false;
  SMITH_TRY(remove_or_fail(item.folder / "ready.json"));  // Removed first, so that a partial model is never used.
  for (const fs::path& path : contents_of(item.folder)) SMITH_TRY(remove_or_fail(path));
  return true;
}

Result<uint64_t> clear_unfinished_downloads() {
  uint64_t freed = 0;
  for (const ItemKind kind : {ItemKind::models, ItemKind::datasets}) {
    for (const fs::path& entry : entry_folders(kind)) {
      const auto leftovers = [&] {
        std::vector<fs::path> found = contents_of(entry);
        std::error_code error;
        // Any ready.json marks a finished download, even one that a newer smith wrote.
        if (fs::exists(entry / "ready.json", error))
          std::erase_if(found, [](const fs::path& path) { return path.filename() != "download"; });
        std::erase_if(found, is_split_file);
        return found;
      };
      if (leftovers().empty()) continue;
      const std::optional<Fd> lock = SMITH_TRY(fetch::try_lock_to_change(entry / "lock"));
      if (!lock) continue;
      for (const fs::path& path : leftovers()) {
        freed += fetch::disk_bytes(path);
        SMITH_TRY(remove_or_fail(path));
      }
    }
  }
  return freed;
}

}  // namespace smith::cache
