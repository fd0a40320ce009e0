#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"

/// Reads git's own folders without running git, whose configuration may name programs.
namespace smith::workspace {

/// The two differ for a linked worktree.
struct GitFolder {
  fs::path own;                      ///< Holds HEAD and the index.
  fs::path common;                   ///< Holds the objects, the refs and the config.
  std::vector<fs::path> alternates;  ///< The folders that it borrows objects from, once `with_alternates` has looked.

  /// Its own folder of objects, and then those.
  [[nodiscard]] std::vector<fs::path> object_folders() const;
  /// The same as the text of an `objects/info/alternates` file.
  [[nodiscard]] std::string object_folder_lines() const;
};

/// The repository of the work tree at `folder`. A `.git` file counts only if the repository that it names is inside
/// `root`, or points back to `folder`. So an untrusted tree cannot bring another of the user's repositories into a
/// jail.
std::optional<GitFolder> find_git_folder(const fs::path& root, const fs::path& folder);

/// Follows `objects/info/alternates` to any depth, and passes over what is no folder of objects. They may be anywhere
/// on the host, so only jails that run no code of the model's or the project's may show them. An image gets none.
GitFolder with_alternates(GitFolder git);

/// The index and, if it is split, the files that hold most of its entries, by their names.
std::map<std::string, std::string> index_files(const GitFolder& git);

struct SparseCheckout {
  std::string patterns;
  bool is_cone = false;
};
/// Nothing if the work tree is whole.
std::optional<SparseCheckout> find_sparse_checkout(const GitFolder& git);

/// The files of a stand-in: a reduced `.git` folder that a workspace gets in place of `git`. It has the HEAD, index and
/// refs, and borrows the objects as git alternates. It has no remote, credential, hook or log, and only the settings
/// that are needed to read the work tree.
std::map<std::string, std::string> stand_in_for(const GitFolder& git);

/// The name of the commit that HEAD is on. Empty if there is none yet, or if the refs are in a reftable.
std::string head_commit(const GitFolder& git);

/// The bytes of a regular file below `root`, reached through no link. Empty for anything else, or for one too large.
std::string read_plain(const fs::path& root, const std::string& path, size_t max_bytes = 256 << 20);

}  // namespace smith::workspace
