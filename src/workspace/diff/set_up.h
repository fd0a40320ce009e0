#pragma once

#include <set>

#include "workspace/diff/request.h"

/// A workspace starts as the set-up left the tree, but a patch is made against the tree from before the set-up, which
/// is what the user has. So it holds the set-up's changes to the project's own files.
namespace smith::workspace::diff {

/// Runs in the workspace in which the set-up has just ended, and records which of its changes belong in a patch. Those
/// are changes to existing files that are not ignored, and any new lock file beside such a file. Returns the other new
/// files that are not ignored.
Result<std::vector<std::string>> note_set_up(const Folders& folders, const Request& request);

/// The files that were noted.
std::set<std::string> set_up_files(const fs::path& store);

/// Whether a set-up has run.
bool is_set_up(const fs::path& store);

/// The tree that patches are made against, but for its updates.
inline fs::path patch_base(const Folders& folders) {
  return is_set_up(folders.store) ? folders.store / kSnapshot : folders.base;
}

/// The tree that has the version of `path` that patches are made against.
inline fs::path patch_base(const Folders& folders, const std::string& path) {
  return folders.updated.contains(path) ? folders.base_of(path) : patch_base(folders);
}

}  // namespace smith::workspace::diff
