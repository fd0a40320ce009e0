#include "frontends/cli/commands/cache_items.h"

#include <algorithm>

#include "base/environment.h"
#include "base/text.h"
#include "fetch/cache_entry.h"
#include "fetch/disk.h"
#include "journal/journal.h"
#include "llm/local/label.h"
#include "workspace/secrets/history_cache.h"

namespace smith::cli {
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
std::vector<fs::path> shelves_of(ItemKind kind) {
  if (kind == ItemKind::histories) return folders_in(workspace::histories_folder());
  std::vector<fs::path> found = folders_in(cache_folder() / schema::name_of(kind));
  if (std::error_code error; kind == ItemKind::models && fs::is_directory(cache_folder() / "ollama", error)) {
    found.push_back(cache_folder() / "ollama");
  }
  return found;
}

/// A shelf's lock, and its note of a hub's refusal, stay when it is emptied.
std::vector<fs::path> stock_on(const fs::path& shelf) {
  std::vector<fs::path> found = fetch::entries_of(shelf);
  std::erase_if(found,
                [](const fs::path& path) { return path.filename() == "lock" || path.filename() == "refused.json"; });
  return found;
}

bool is_split_file(const fs::path& path) { return path.extension() == ".jsonl"; }

CacheItem shelf_item(ItemKind kind, const fs::path& shelf) {
  CacheItem item{.kind = kind, .name = shelf.filename(), .bytes = fetch::disk_bytes(shelf), .folder = shelf};
  std::vector<std::string> splits;
  for (const fs::path& path : stock_on(shelf)) {
    item.changed_at = std::max(item.changed_at, fetch::modified_at(path));
    if (is_split_file(path)) splits.push_back(path.stem());
  }
  const Result<std::optional<Fd>> lock = fetch::try_lock_to_change(shelf / "lock");
  item.in_use = lock && !*lock;
  if (kind == ItemKind::histories) return item;
  const bool is_whole = kind == ItemKind::models ? fetch::CacheEntry(shelf).is_ready() : !splits.empty();
  item.note = is_whole ? join(splits, ", ") : "unfinished";
  if (shelf.parent_path().filename() == "models") item.name = local::label_of(item.name);
  return item;
}

CacheItem run_item(const fs::path& folder) {
  const fs::path journal = folder / journal::kFileName;
  return {.kind = ItemKind::runs,
          .name = folder.filename(),
          .bytes = fetch::disk_bytes(folder),
          .changed_at = std::max(fetch::modified_at(journal), fetch::modified_at(folder)),
          .in_use = journal::has_writer(journal),
          .folder = folder};
}

Result<> remove_surely(const fs::path& path) {
  remove_tree(path);
  if (std::error_code error; !fs::exists(fs::symlink_status(path, error))) return {};
  return fail(Cause::system, "cannot remove {}: check that it is yours, and on a disk that can be written",
              path.string());
}

}  // namespace

fs::path folder_of(ItemKind kind, const images::Cache& images) {
  if (kind == ItemKind::images) return images.folder();
  if (kind == ItemKind::histories) return workspace::histories_folder();
  return (kind == ItemKind::runs ? state_folder() : cache_folder()) / schema::name_of(kind);
}

Result<std::vector<CacheItem>> list_items(ItemKind kind, const images::Cache& images) {
  std::vector<CacheItem> items;
  if (kind == ItemKind::runs) {
    for (const fs::path& folder : folders_in(folder_of(kind, images))) items.push_back(run_item(folder));
  } else if (kind == ItemKind::images) {
    const std::vector<images::Listed> listed = SMITH_TRY(images.list());
    for (const images::Listed& image : listed) {
      items.push_back({kind, image.name, image.own_bytes, image.shared_bytes, image.used_at, image.is_in_use});
    }
  } else {
    for (const fs::path& shelf : shelves_of(kind)) {
      if (!stock_on(shelf).empty()) items.push_back(shelf_item(kind, shelf));
    }
  }
  return items;
}

Result<bool> remove_item(const CacheItem& item, const images::Cache& images) {
  if (item.kind == ItemKind::images) return images.remove(item.name);
  if (item.kind == ItemKind::runs) {
    if (journal::has_writer(item.folder / journal::kFileName)) return false;
    SMITH_TRY(remove_surely(item.folder));
    return true;
  }
  const std::optional<Fd> lock = SMITH_TRY(fetch::try_lock_to_change(item.folder / "lock"));
  if (!lock) return false;
  SMITH_TRY(remove_surely(item.folder / "ready.json"));  // First, so that half a model is never taken for whole.
  for (const fs::path& path : stock_on(item.folder)) SMITH_TRY(remove_surely(path));
  return true;
}

Result<uint64_t> clear_unfinished_downloads() {
  uint64_t freed = 0;
  for (const ItemKind kind : {ItemKind::models, ItemKind::datasets}) {
    for (const fs::path& shelf : shelves_of(kind)) {
      const auto leftovers = [&] {
        std::vector<fs::path> found = stock_on(shelf);
        std::error_code error;
        // The mark of a newer smith counts too.
        if (fs::exists(shelf / "ready.json", error))
          std::erase_if(found, [](const fs::path& path) { return path.filename() != "download"; });
        std::erase_if(found, is_split_file);
        return found;
      };
      if (leftovers().empty()) continue;
      const std::optional<Fd> lock = SMITH_TRY(fetch::try_lock_to_change(shelf / "lock"));
      if (!lock) continue;
      for (const fs::path& path : leftovers()) {
        freed += fetch::disk_bytes(path);
        SMITH_TRY(remove_surely(path));
      }
    }
  }
  return freed;
}

}  // namespace smith::cli
