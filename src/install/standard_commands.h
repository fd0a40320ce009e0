#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "workspace/diff/files.h"

namespace smith::install {

/// What a patch and the model's install commands say about where there is something to install. A command only points
/// to a package manager, a folder and parts of a manifest. What gets installed always comes from the manifests.
struct Needs {
  enum class Language { python, node, rust, go };

  std::set<std::pair<std::string, Language>> folders;  ///< From the top of the tree, which is "".
  std::set<std::string> requirement_files;
  std::set<std::string> extras;
  std::set<std::string> groups;
  std::set<std::string> packages;  ///< Named to pip. Such a package counts if an extra or a group declares it.
  bool uses_uv_pip = false;
  bool uses_uv = false;
  bool uses_pnpm = false;
  bool installs_project = false;  ///< As `pip install -e .` does.
  bool changes_manifests = false;

  void add_command(std::string_view command);
  void add_changed_file(const std::string& path);
};

struct Plan {
  std::string command;             ///< For bash, from the top of the tree. Empty if there is nothing to install.
  std::vector<std::string> locks;  ///< The lock files that it may write.
};

/// Gives what is at each of some paths of a tree.
using FileReader = std::function<Result<workspace::diff::Files>(const std::vector<std::string>& paths)>;

/// The package managers' usual commands for `needs`, in the tree that `read` shows.
Result<Plan> standard_commands(const Needs& needs, const FileReader& read);

}  // namespace smith::install
