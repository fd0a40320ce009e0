#pragma once

#include <string>
#include <vector>

#include "base/files.h"
#include "schema/fields.h"

/// Checkpoints of a whole workspace: every file, link and folder, with its mode and time. A checkpoint holds only what
/// differs from a fresh workspace, and shares unchanged files with the other checkpoints. All is read and written
/// through the workspace's own mount, so its jails live on.
namespace smith::workspace::diff {

/// No checkpoint is made if it would have to copy more than this.
inline constexpr int64_t kMaxCheckpointBytes = int64_t{2} << 30;

/// The folders as the jail sees them.
struct CheckpointFolders {
  fs::path view;    ///< The workspace. Nothing in it is trusted.
  fs::path store;   ///< Holds the checkpoints, out of the model's reach.
  fs::path origin;  ///< What a fresh workspace holds, without its large parts.
  /// The upper layer of its overlay. It is empty for a copy, and `store` then has the file `kCopiedStamps`.
  fs::path upper;
  fs::path large_origin;  ///< The same two for its large parts, if it has any.
  fs::path large_upper;
};

/// For each file that a copy began with: its path and its `stamp_text`, each followed by a NUL.
inline constexpr const char* kCopiedStamps = "copied";
/// It changes with any change to the file.
std::string stamp_text(uint64_t inode, int64_t changed_ns);

struct CheckpointRequest {
  int64_t id = 0;
  std::vector<int64_t> others;           ///< For `keep_checkpoint`: those that stay. The rest are removed.
  std::vector<std::string> large_parts;  ///< Encoded by `encode_path`.

  static constexpr auto fields() {
    using T = CheckpointRequest;
    return std::tuple{schema::required("id", &T::id), schema::required("others", &T::others),
                      schema::required("large_parts", &T::large_parts)};
  }
};

Result<> keep_checkpoint(const CheckpointFolders& folders, const CheckpointRequest& request);
/// Makes the workspace what it was then. No program may be writing in it. The checkpoint stays.
Result<> roll_back(const CheckpointFolders& folders, const CheckpointRequest& request);

}  // namespace smith::workspace::diff
