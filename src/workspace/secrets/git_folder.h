#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/files.h"

/// Reads git's own folders without running git, whose configuration may name programs.
namespace smith::workspace {

/// The two differ for a linked worktree.
struct GitFolder {
  fs::path own;     ///< Holds HEAD and the index.
  fs::path common;  ///< Holds the objects, the refs and the config.
};

/// The repository of the work tree at `folder`. A `.git` file counts only if what it names lies in `root` or names
/// `folder` in turn, so a tree from a stranger cannot bring one of the user's other repositories into a jail.
std::optional<GitFolder> find_git_folder(const fs::path& root, const fs::path& folder);

/// The files of a `.git` folder that stands in for `git`: its HEAD, index and refs, with its objects borrowed. It has
/// no remote, credential, hook or log, and no setting but those that it takes to read the work tree.
std::map<std::string, std::string> stand_in_for(const GitFolder& git);

/// The name of the commit that HEAD is on. Empty if there is none yet, or if the refs are in a reftable.
std::string head_commit(const GitFolder& git);

/// The bytes of a regular file below `root`, reached through no link. Empty for anything else, or for one too large.
std::string read_plain(const fs::path& root, const std::string& path, size_t max_bytes = 256 << 20);

}  // namespace smith::workspace
