#include "workspace/images/room.h"

#include <functional>

#include "base/text.h"

namespace smith::images {
namespace {

Result<> evict_until(const Store& store, const std::function<bool()>& is_enough, std::string_view why,
                     const Progress& progress) {
  if (is_enough()) return {};
  SMITH_TRY(store.sweep());
  const std::vector<Record> records = SMITH_TRY(store.records());
  for (const Record& record : records) {
    if (is_enough()) break;
    const bool removed = SMITH_TRY(store.remove(record));
    if (removed) progress.notice(fmt::format("Removed the image {}, {}.", record.name, why));
  }
  return {};
}

}  // namespace

Result<> shrink_to(const Store& store, uint64_t max_bytes, const Progress& progress) {
  return evict_until(store, [&] { return store.bytes() <= max_bytes; }, "to keep the cache within its limit", progress);
}

Result<> make_room(const Store& store, uint64_t bytes, uint64_t spare, const Progress& progress) {
  const auto free_bytes = [&] {
    std::error_code error;  // On failure, the free space is the largest number.
    return fs::space(store.folder(), error).available;
  };
  const auto is_enough = [&] { return free_bytes() >= bytes + spare; };
  if (is_enough()) return {};
  SMITH_TRY(store.sweep());
  if (free_bytes() + store.bytes() >= bytes) SMITH_TRY(evict_until(store, is_enough, "to free disk", progress));
  if (free_bytes() >= bytes) return {};
  return fail(Cause::system,
              "it needs about {} of disk, and {} has {} free. Make room, or set SMITH_IMAGES_FOLDER to a folder on "
              "another disk",
              format_bytes(bytes), store.folder().string(), format_bytes(free_bytes()));
}

}  // namespace smith::images
