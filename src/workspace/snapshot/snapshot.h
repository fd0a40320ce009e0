#pragma once

#include "workspace/snapshot/large_parts.h"
#include "workspace/snapshot/tree_scan.h"

namespace smith::workspace {

/// For each file of a snapshot, a hash of its path and of the stamp that its original had. They are sorted.
using SnapshotVersions = std::vector<uint64_t>;

struct SnapshotPlan {
  const Survey& survey;
  const LargeParts& large;  ///< A folder among these is copied without its ignored files, and a file not at all.
  const Secrets& secrets;
  /// If the snapshot's folder holds an earlier one of the same tree: its versions.
  const SnapshotVersions& earlier;
  /// A copy is at another path than the tree. It links to what is installed, and leaves out Python's bytecode.
  bool is_for_copies = false;
};

/// What was noticed while copying.
struct SnapshotFindings {
  std::vector<std::string> secrets;          ///< Those that appeared after the survey. They were left out.
  std::vector<std::string> revealed;         ///< What `--reveal` names.
  std::vector<std::string> attribute_files;  ///< Every `.gitattributes`.
  SnapshotVersions versions;
  int64_t files = 0;
  int64_t disk_bytes = 0;
};

/// Makes the folder `to` a copy of `tree` as the survey says that it should look, with its modes and times. Blocks are
/// shared where the file system can do that. Each file is judged again as it was copied, since the user may be at work
/// in the tree. A file that `to` has already stays only if neither it nor its original has changed.
Result<SnapshotFindings> take_snapshot(TreeScan& tree, TreeScan& to, const SnapshotPlan& plan,
                                       const Deadline& deadline);

}  // namespace smith::workspace
