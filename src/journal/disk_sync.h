#pragma once

#include <future>
#include <vector>

#include "base/files.h"

namespace smith::journal {

/// Waits until a file, or a folder's list of names, is on the disk and would survive a power cut. Only a full or faulty
/// disk is an error. A file system that cannot sync is not.
Result<> sync_to_disk(const fs::path& path);

/// Syncs files in another thread, while the run waits for something else. Destruction waits for that thread.
class BackgroundSync {
 public:
  /// Starts to sync `paths`. It first waits for the previous sync, and returns the result of that one.
  Result<> start(std::vector<fs::path> paths);

 private:
  std::future<Result<>> running_;
};

}  // namespace smith::journal
