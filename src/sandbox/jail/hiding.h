#pragma once

#include <string>
#include <vector>

#include "sandbox/jail/policy.h"

namespace smith::jail {

/// What a jail must not show of the host, even where it shows a folder that holds it. Paths are absolute, and lead
/// through no link.
struct Hidden {
  std::vector<std::string> paths;
  /// The user's own tree, if there is one. It is hidden whole, since a secret may be made there at any time.
  std::string tree;
  /// Whether the workspace can stand at the path of the tree. A copy that has links into the tree cannot.
  bool workspace_fits_tree = false;
};

/// Changes `mounts` so that no folder of the host shows what is `hidden`, by whatever name it is mounted. A folder
/// below a hidden one stays if it is mounted by itself, unless that hidden one is a secret of the tree. Where the tree
/// would have been, the folder `workspace` is shown, if it is not empty.
void hide_in(std::vector<Mount>& mounts, const Hidden& hidden, const std::string& workspace = {});

}  // namespace smith::jail
