#pragma once

#include "base/deadline.h"
#include "base/files.h"
#include "workspace/diff/changes.h"

namespace smith::workspace {

/// What `apply_to_tree` did.
struct Applied {
  bool already = false;  ///< The tree had the whole patch before.
  /// The files that the user edited after an earlier call was killed halfway, and that were left alone. Each path is
  /// encoded by `encode_path`.
  std::vector<std::string> skipped;
};

/// Applies a patch to the user's own tree: all of it, or on any failure none. If an earlier call was killed halfway,
/// this one finishes its work.
///
/// `files` are the files of the patch as it was made. It is refused, as an input error, if one of them has changed
/// since, or if it now touches another. Git runs in a jail, on copies of those files alone. No link is followed.
/// The files that it replaces or deletes are first copied to the folder `originals`, where a later call finds them.
Result<Applied> apply_to_tree(const fs::path& root, const std::string& patch,
                              const std::vector<diff::ChangedFile>& files, const fs::path& originals,
                              const Deadline& deadline);

}  // namespace smith::workspace
