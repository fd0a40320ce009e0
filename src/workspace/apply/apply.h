#pragma once

#include <functional>

#include "base/deadline.h"
#include "base/files.h"
#include "workspace/diff/changes.h"
#include "workspace/diff/files.h"

namespace smith::workspace {

/// The files that a patch changes. Both sides have the same paths.
struct Edit {
  diff::Files before;
  diff::Files after;

  [[nodiscard]] Edit reversed() const { return {after, before}; }
  /// The part of it that is about `paths`, which are encoded by `encode_path`.
  [[nodiscard]] Edit only(const std::vector<std::string>& paths) const;
};

/// What `patch` makes of the files `before`. Git runs in a jail, on copies of those files alone. A patch that does not
/// fit them, or that touches another file, is an input error.
Result<Edit> read_edit(diff::Files before, const std::string& patch, const Deadline& deadline);

/// What `apply_to_tree` did.
struct Applied {
  bool already = false;  ///< The tree had the whole edit before.
  /// The files that the user edited after an earlier call was killed halfway, and that were left alone. Each path is
  /// encoded by `encode_path`.
  std::vector<std::string> skipped;
};

/// Makes an edit in the user's own tree: all of it, or on any failure none. If an earlier call for the same `patch` was
/// killed halfway, this one finishes its work, or takes it back.
///
/// It is refused, as an input error, if one of the files is neither as it was before nor as it should be. No link is
/// followed. The files that it replaces or deletes are first copied to the folder `originals`, unless that is empty.
Result<Applied> apply_to_tree(const fs::path& root, const Edit& edit, const std::string& patch,
                              const fs::path& originals, const Deadline& deadline);

/// Removes the folder that such a call for `patch` has left in the tree, if it was killed.
void remove_staging(const fs::path& root, const std::string& patch, const Deadline& deadline);

/// The input error for files that are not as a patch expects them.
tl::unexpected<Error> changed_since_run(const std::vector<std::string>& paths);

}  // namespace smith::workspace
