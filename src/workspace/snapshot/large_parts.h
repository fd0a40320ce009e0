#pragma once

#include <functional>

#include "workspace/diff/ignored.h"
#include "workspace/view/survey.h"

namespace smith::workspace {

class TreeScan;

/// The parts of a tree that cost too much to copy, and that no patch could hold. A workspace shows each through an
/// overlay on the user's own tree.
struct LargeParts {
  std::vector<std::string> folders;        ///< Ignored ones.
  std::vector<std::string> files;          ///< Each is too large for a patch.
  std::vector<std::string> project_files;  ///< The few in `folders` that are tracked or not ignored, such as .gitkeep.

  [[nodiscard]] bool empty() const { return folders.empty() && files.empty(); }
};

/// Asks git which of some folders are ignored.
using IgnoredFolderFinder = std::function<Result<diff::IgnoredFolders>(const std::vector<std::string>& folders)>;

/// Chooses the large parts. The smallest candidates are still copied, up to about 5,000 files or 256 MB. A large part
/// becomes a mount point, which cannot be removed, so a path that the shell text `commands` may remove is never chosen.
Result<LargeParts> find_large_parts(TreeScan& tree, const Survey& survey, std::string_view commands,
                                    const IgnoredFolderFinder& find_ignored, const Deadline& deadline);

/// Writes two layers: `mask` hides the secrets in the large folders, and `places` has an empty file for each large one
/// to be mounted on.
Result<> write_large_part_layers(const fs::path& root, const Survey& survey, const LargeParts& large,
                                 const fs::path& mask, const fs::path& places);

}  // namespace smith::workspace
