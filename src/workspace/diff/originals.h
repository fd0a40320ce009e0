#pragma once

#include "workspace/diff/request.h"

/// An overlay's lower layer is the user's own tree, which they may go on editing. So a file's original is saved when
/// the workspace is first seen to have changed it.
namespace smith::workspace::diff {

struct Original {
  Version version;
  bool overtaken = false;  ///< See `ChangedFile`.
};

/// The saved original, or else what the base has now.
Result<Original> find_original(const Folders& folders, const Request& request, const std::string& path);
Result<> save_original(const Folders& folders, const std::string& path, const Original& original);

/// Puts each saved original back into a fresh workspace, where the user's later edit shows through.
Result<> restore_originals(const fs::path& store, const fs::path& view);

}  // namespace smith::workspace::diff
