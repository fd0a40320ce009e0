#pragma once

#include <map>
#include <string>

#include "workspace/secrets/git_folder.h"

namespace smith::workspace {

/// A merge, rebase, cherry-pick, revert or bisect that has stopped for the user.
struct GitOperation {
  std::string name;  ///< Git's command. Empty if nothing is under way.
  /// Its state, for a stand-in. Patches and stashes are left out, since they may hold the text of hidden files.
  std::map<std::string, std::string> files;
  std::string commits;  ///< The ids of the commits that it needs, one a line. Some may be abbreviated.
};

GitOperation find_operation(const GitFolder& git);

}  // namespace smith::workspace
