#pragma once

#include <sys/stat.h>

#include <map>
#include <optional>
#include <string>

#include "workspace/diff/checkpoints/checkpoints.h"

/// What keeping a checkpoint and rolling back to one have in common.
namespace smith::workspace::diff {

/// What was at a path.
struct Node {
  mode_t mode = 0;  ///< With its type. It is 0 for what is as in a fresh workspace, with all that lies below it.
  int64_t modified_ns = 0;
  /// A link's target, or the name of a file's copy in `copies_folder`. Hard links to one file have the same name.
  std::string content;

  [[nodiscard]] bool is_fresh() const { return mode == 0; }
};

/// A folder's nodes by their names.
using Listing = std::map<std::string, Node>;

struct Manifest {
  Node top;
  std::map<std::string, Listing> folders;  ///< By path. Each folder that is not fresh is here, unless it is empty.

  static Result<Manifest> read(const fs::path& store, int64_t id);
  [[nodiscard]] Result<> write(const fs::path& store, int64_t id) const;
};

inline fs::path manifests_folder(const fs::path& store) { return store / "manifests"; }
inline fs::path copies_folder(const fs::path& store) { return store / "copies"; }

/// The name for a copy of a file as it is now.
std::string copy_name(const struct stat& status);
/// A file's `content` is its `copy_name`.
Result<Node> node_of(const fs::path& path, const struct stat& status);

/// Tells which paths of a workspace have been written since it was made.
class WrittenPaths {
 public:
  /// `folders` must outlive it.
  static Result<WrittenPaths> read(const CheckpointFolders& folders);

  /// The status of each entry of a readable `folder`, or nothing for one that is fresh.
  [[nodiscard]] Result<std::map<std::string, std::optional<struct stat>>> list(const std::string& folder) const;

 private:
  explicit WrittenPaths(const CheckpointFolders& folders) : folders_(&folders) {}

  const CheckpointFolders* folders_;
  std::map<std::string, std::string> copied_;
};

/// Gives the owner `rights` to a file or folder that lacks them, as long as this object lives.
class TemporaryRights {
 public:
  TemporaryRights(fs::path path, mode_t mode, mode_t rights);
  TemporaryRights(const TemporaryRights&) = delete;
  TemporaryRights& operator=(const TemporaryRights&) = delete;
  ~TemporaryRights();

 private:
  fs::path path_;  ///< Empty if it had them.
  mode_t mode_;
};

}  // namespace smith::workspace::diff
