#pragma once

#include "workspace/snapshot/large_parts.h"

namespace smith::workspace {

/// Whether a file or a folder at `path`, below `top`, is a secret.
using SecretTest = std::function<bool(const fs::path& top, const std::string& path, bool is_folder)>;

struct SnapshotPlan {
  const Survey& survey;
  const LargeParts& large;  ///< A folder among these is copied without its ignored files, and a file not at all.
  SecretTest is_secret;
  /// A copy is at another path than the tree. It links to what is installed, and leaves out Python's bytecode.
  bool is_for_copies = false;
};

/// What was noticed while copying.
struct SnapshotFindings {
  std::vector<std::string> secrets;          ///< Those that appeared after the survey. They were left out.
  std::vector<std::string> attribute_files;  ///< Every `.gitattributes`.
};

/// Copies `root` to `to` as the survey says that it should look, with its modes and times. Blocks are shared where the
/// file system can do that. Each file is judged again as it was copied, since the user may be at work in the tree.
Result<SnapshotFindings> take_snapshot(const fs::path& root, const fs::path& to, const SnapshotPlan& plan,
                                       const Deadline& deadline);

}  // namespace smith::workspace
