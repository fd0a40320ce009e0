#pragma once

#include "base/deadline.h"
#include "base/fd.h"
#include "base/progress.h"
#include "workspace/images/reference.h"
#include "workspace/images/store.h"

namespace smith::images {

/// An image in the store, and the lock that keeps it there.
struct Kept {
  Record record;
  Fd hold;
};

/// Gets the layers that the store lacks, unpacks them, and adds the image. The caller holds the image's pull lock.
/// The layers that have arrived whole outlast a failed download, for the next try.
Result<Kept> pull(const Store& store, const Reference& reference, uint64_t max_bytes, const Progress& progress,
                  const Deadline& deadline);

/// The `Record::stamp` of the file that the reference names. Empty where there is none.
std::string stamp_of(const Reference& reference);

}  // namespace smith::images
