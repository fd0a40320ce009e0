#pragma once

#include <set>

#include "base/deadline.h"
#include "workspace/diff/changes.h"
#include "workspace/diff/files.h"

/// Where the user's edits collide with the pending changes, the workspace gets both sides. A text has them between
/// git's markers. Any other file is the user's, and the model's lies beside it, under a name with `kConflictSuffix`.
namespace smith::session {

inline constexpr const char* kConflictSuffix = ".smith-conflict";
/// A folder of the run, for the model's side of a conflict in a file that no patch holds.
inline constexpr const char* kReplacedFolder = "replaced";

/// The files to write in a workspace, so that it has the changes of both sides.
struct Merge {
  workspace::diff::Files files;
  std::set<std::string> conflicts;

  /// Gives whether the two sides agree.
  Result<bool> add(const std::string& path, const workspace::diff::Version& base, const workspace::diff::Version& ours,
                   const workspace::diff::Version& users, const Deadline& deadline);
  /// Moves the model's file at `path` out of the way of the user's at `other`, if one is where the other needs a
  /// folder.
  void make_room(const std::string& path, const workspace::diff::Version& ours, const std::string& other);
};

/// The files of a patch that still have both sides of a conflict, encoded by `encode_path`.
std::vector<std::string> unresolved_conflicts(std::string_view patch);

/// Tells the model how to resolve the conflicts in those files.
std::string how_to_resolve(const std::vector<std::string>& files);

}  // namespace smith::session
