#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schema/fields.h"
#include "workspace/images/cache.h"

namespace smith::cache {

enum class ItemKind { models, datasets, images, runs, histories, snapshots };
constexpr auto names_of(ItemKind /*kind*/) {
  return schema::names("models", "datasets", "images", "runs", "histories", "snapshots");
}
inline constexpr std::array kItemKinds{ItemKind::models, ItemKind::datasets,  ItemKind::images,
                                       ItemKind::runs,   ItemKind::histories, ItemKind::snapshots};

/// Something that smith keeps on disk.
struct Item {
  ItemKind kind = ItemKind::models;
  std::string name;
  uint64_t bytes = 0;         ///< How much space removing it would free.
  uint64_t shared_bytes = 0;  ///< For an image: the size of the files that it shares with other images.
  double changed_at = 0;      ///< In seconds since 1970. For an image, its last use.
  bool in_use = false;
  std::string note;
  fs::path folder;  ///< Empty for an image.

  static constexpr auto fields() {
    using schema::required;
    return std::tuple{required("name", &Item::name),
                      required("bytes", &Item::bytes),
                      required("shared_bytes", &Item::shared_bytes),
                      required("time", &Item::changed_at),
                      required("in_use", &Item::in_use),
                      required("note", &Item::note)};
  }
};

/// All items of one kind, the newest first.
struct Section {
  ItemKind kind = ItemKind::models;
  std::string folder;
  uint64_t bytes = 0;
  std::optional<uint64_t> max_bytes;
  std::vector<Item> items;

  static constexpr auto fields() {
    using schema::required;
    return std::tuple{required("folder", &Section::folder), required("bytes", &Section::bytes),
                      required("max_bytes", &Section::max_bytes), required("items", &Section::items)};
  }
};

Result<Section> read_section(ItemKind kind, const images::Cache& images);

Result<std::vector<Item>> list_items(ItemKind kind, const images::Cache& images);

/// Returns false, and leaves the item alone, if it is in use.
Result<bool> remove_item(const Item& item, const images::Cache& images);

/// Removes the files that interrupted downloads of models and data sets have left. Returns their size in bytes.
Result<uint64_t> clear_unfinished_downloads();

}  // namespace smith::cache
