#pragma once

#include <string>
#include <vector>

#include "schema/fields.h"
#include "workspace/images/cache.h"

namespace smith::cli {

enum class ItemKind { models, datasets, images, runs, histories };
constexpr auto names_of(ItemKind /*kind*/) {
  return schema::names("models", "datasets", "images", "runs", "histories");
}
inline constexpr std::array kItemKinds{ItemKind::models, ItemKind::datasets, ItemKind::images, ItemKind::runs,
                                       ItemKind::histories};

/// Something that smith keeps on disk.
struct CacheItem {
  ItemKind kind = ItemKind::models;
  std::string name;
  uint64_t bytes = 0;         ///< What removing it frees.
  uint64_t shared_bytes = 0;  ///< What an image has in common with others, beyond that.
  double changed_at = 0;      ///< In seconds since 1970. For an image, its last use.
  bool in_use = false;
  std::string note;
  fs::path folder;  ///< Empty for an image.

  static constexpr auto fields() {
    using schema::required;
    return std::tuple{required("name", &CacheItem::name),
                      required("bytes", &CacheItem::bytes),
                      required("shared_bytes", &CacheItem::shared_bytes),
                      required("time", &CacheItem::changed_at),
                      required("in_use", &CacheItem::in_use),
                      required("note", &CacheItem::note)};
  }
};

fs::path folder_of(ItemKind kind, const images::Cache& images);

Result<std::vector<CacheItem>> list_items(ItemKind kind, const images::Cache& images);

/// Gives false, and leaves it, where it is in use.
Result<bool> remove_item(const CacheItem& item, const images::Cache& images);

/// Removes what downloads of models and data sets that no longer run have left. Gives its bytes.
Result<uint64_t> clear_unfinished_downloads();

}  // namespace smith::cli
