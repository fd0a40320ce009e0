#pragma once

#include "base/progress.h"
#include "workspace/images/store.h"

/// Both remove the images that were used longest ago, and never one that is in use.
namespace smith::images {

/// Until the cache takes at most `max_bytes`, or nothing more can go.
Result<> shrink_to(const Store& store, uint64_t max_bytes, const Progress& progress);

/// Until the cache's disk has `bytes` free, and as much of `spare` more as it can. Where even an empty cache would not
/// give `bytes`, it fails and removes no image.
Result<> make_room(const Store& store, uint64_t bytes, uint64_t spare, const Progress& progress);

}  // namespace smith::images
