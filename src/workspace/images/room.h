#pragma once

#include "base/progress.h"
#include "workspace/images/store.h"

/// Both remove the images that were used longest ago, and never one that is in use.
namespace smith::images {

/// Removes images until the cache takes at most `max_bytes`, or no more can be removed.
Result<> shrink_to(const Store& store, uint64_t max_bytes, const Progress& progress);

/// Removes images until the disk has `bytes` free, and if possible `spare` more. If even an empty cache would not free
/// `bytes`, it fails and removes nothing.
Result<> make_room(const Store& store, uint64_t bytes, uint64_t spare, const Progress& progress);

}  // namespace smith::images
