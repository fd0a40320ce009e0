#pragma once

#include <chrono>
#include <set>
#include <string>
#include <vector>

#include "schema/fields.h"
#include "workspace/diff/version.h"

namespace smith::workspace::diff {

/// A folder of the store with later versions of the user's files, and the file that lists their paths. A path that is
/// listed and not there has been deleted.
inline constexpr const char* kUpdates = "updates";
inline constexpr const char* kUpdatedPaths = "updated-paths";

/// The folders that a patch is made from, as the jail sees them.
struct Folders {
  fs::path view;  ///< The workspace. Nothing in it is trusted, and it may be changing.
  /// Out of the model's reach: the snapshot, the rules, each `index_copy` and `head_note`, and lists of files.
  fs::path store;
  fs::path base;                  ///< What a fresh workspace holds, without large parts.
  fs::path upper;                 ///< The upper layer of its overlay. Empty for a copy.
  fs::path large_upper;           ///< The same for its large parts, if it has any.
  std::set<std::string> updated;  ///< The paths for which `kUpdates` stands in for `base`.

  /// The tree that has the base's version of `path`.
  [[nodiscard]] fs::path base_of(const std::string& path) const {
    return updated.contains(path) ? store / kUpdates : base;
  }
};

/// The user's tree as it was at the start. An image has none.
inline constexpr const char* kSnapshot = "snapshot";
/// The rules that the user keeps outside the work tree.
inline constexpr const char* kIgnoreRules = "ignore";
/// If the tree is a subfolder of a work tree: the ignore rules of the folders above it, made relative to the tree.
inline constexpr const char* kOuterRules = "ignore-outer";

/// A folder with the files of a work tree's index as it was at the start. It tells which files are tracked though
/// ignored.
inline fs::path index_copy(const fs::path& store, const std::string& work_tree) {
  return store / ("index-" + hash_of(work_tree));
}

/// A work tree's HEAD at the start. Each string is encoded with `encode_path`.
struct HeadNote {
  std::string commit;   ///< Empty if there is no commit yet, or if the refs are in a reftable.
  std::string objects;  ///< The repository's folders of objects, one a line.
  std::string prefix;   ///< Where the tree is only a part of the work tree: its path there, and a slash.
  bool has_reftable = false;

  static constexpr auto fields() {
    using schema::required;
    return std::tuple{required("commit", &HeadNote::commit), required("objects", &HeadNote::objects),
                      required("prefix", &HeadNote::prefix), required("has_reftable", &HeadNote::has_reftable)};
  }
};

/// The file that holds a work tree's `HeadNote`.
inline fs::path head_note(const fs::path& store, const std::string& work_tree) {
  return store / ("head-" + hash_of(work_tree));
}

/// Paths are encoded with `encode_path`, and times come from `now_ns`.
struct Request {
  int64_t made_ns = 0;  ///< When the workspace was complete.
  std::vector<std::string> excluded;
  std::vector<std::string> work_trees;
  std::vector<std::string> sparse_work_trees;  ///< Those of them that are sparse checkouts.
  std::vector<std::string> folders;            ///< For `find_ignored_folders`, with each before those below it.
  std::vector<std::string> paths;              ///< For the verbs that are about some files.
  bool ignores_modes = false;                  ///< A file that was there keeps its executable bit, or the lack of it.

  static constexpr auto fields() {
    return std::tuple{schema::required("folders", &Request::folders),
                      schema::required("paths", &Request::paths),
                      schema::required("made_ns", &Request::made_ns),
                      schema::required("excluded", &Request::excluded),
                      schema::required("work_trees", &Request::work_trees),
                      schema::required("sparse_work_trees", &Request::sparse_work_trees),
                      schema::required("ignores_modes", &Request::ignores_modes)};
  }
};

/// The current time, by the clock that the kernel uses for file times.
inline int64_t now_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace smith::workspace::diff
