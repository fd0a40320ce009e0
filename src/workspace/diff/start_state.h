#pragma once

#include <optional>

#include "workspace/diff/private_git.h"
#include "workspace/diff/request.h"

namespace smith::workspace::diff {

/// One of the user's repositories as it was at the start.
struct StartState {
  PrivateGit git;    ///< It has the repository's index, and borrows its objects.
  std::string head;  ///< Empty before the first commit, or if the refs cannot be read.
  bool is_unborn = false;
  std::string work_tree;
  std::string prefix;  ///< As in `HeadNote`.

  /// Nothing for a work tree that was not noted.
  static Result<std::optional<StartState>> read(const fs::path& store, const std::string& work_tree);

  /// The repository's name for a path of the tree that lies in `work_tree`.
  [[nodiscard]] std::string name_of(const std::string& path) const {
    return prefix + path.substr(work_tree.empty() ? 0 : work_tree.size() + 1);
  }
  /// The paths of the tree that are in the index. Empty if this version of git cannot read the index.
  [[nodiscard]] std::vector<std::string> tracked() const;
};

/// The innermost work tree that holds `path`.
std::optional<std::string> work_tree_of(const std::string& path, const Request& request);

/// Runs git in a work tree of the snapshot, whose stand-in for .git no model has touched. Gives nothing if it fails.
std::optional<std::string> run_in_snapshot(const fs::path& store, const std::string& work_tree,
                                           std::vector<std::string> arguments, std::string_view input = {});

}  // namespace smith::workspace::diff
