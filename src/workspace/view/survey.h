#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/deadline.h"
#include "workspace/secrets/git_folder.h"
#include "workspace/secrets/secrets.h"

namespace smith::workspace {

class TreeScan;

/// How a workspace must differ from the user's tree. Paths are relative to its top, which is "".
struct Survey {
  std::vector<std::string> secrets;  ///< Files and folders that are absent.
  /// Every `.git`, which is absent too, unless `added` puts a stand-in in its place.
  std::vector<std::string> git_entries;
  std::map<std::string, std::string> added;       ///< Files, with their bytes.
  std::map<std::string, GitFolder> repositories;  ///< By their work trees.
  std::string git_operation;                      ///< As `GitOperation::name`, for the repository at the top.
  std::vector<std::string> bare_repositories;
  /// The installed parts of virtual environments. A copy only links to them.
  std::vector<std::string> installed;
  std::vector<std::string> builds;     ///< The folders that CMake and cargo build in, whether ignored or not.
  std::set<std::string> manifests;     ///< The names, such as go.mod, that tell which toolchains it uses.
  std::optional<std::string> foreign;  ///< The first folder whose owner or group is not ours.
};

/// Walks the tree once. It follows no link, and opens only the few files whose names call for it.
Result<Survey> survey_tree(const fs::path& root, const Secrets& secrets, const Deadline& deadline);
/// The same, which does not read again the folders that `tree` has read.
Result<Survey> survey_tree(TreeScan& tree, const Secrets& secrets, const Deadline& deadline);

}  // namespace smith::workspace
