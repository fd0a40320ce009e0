#pragma once

#include <future>
#include <vector>

#include "base/files.h"

namespace smith::journal {

/// Waits until a file, or the list of a folder's names, is on the disk and so would outlast a power cut. Only a lack
/// of room or a fault of the disk is an error: a file system that cannot sync goes without.
Result<> sync_to_disk(const fs::path& path);

/// Syncs files in another thread, while the run waits for something else. Destruction waits for that thread.
class BackgroundSync {
 public:
  /// Waits for the sync before this one, and gives that one's result.
  Result<> start(std::vector<fs::path> paths);

 private:
  std::future<Result<>> running_;
};

}  // namespace smith::journal
