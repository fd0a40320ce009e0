#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/files.h"
#include "schema/fields.h"

namespace smith::workspace::diff {

/// A larger file stays out of a patch.
inline constexpr size_t kMaxFileBytes = 32 << 20;

struct ChangedFile {
  std::string path;    ///< From the top of the tree, encoded by `encode_path`.
  std::string before;  ///< The `fingerprint` of what the patch expects there.
  /// Set only in older reports, from runs with no snapshot. It means that the patch may undo an edit of the user's.
  bool overtaken = false;
  bool from_setup = false;  ///< It is exactly as the set-up left it, so the change is not the model's.

  static constexpr auto fields() {
    return std::tuple{schema::required("path", &ChangedFile::path), schema::required("before", &ChangedFile::before),
                      schema::optional("overtaken", &ChangedFile::overtaken),
                      schema::optional("from_setup", &ChangedFile::from_setup)};
  }
};

struct Changes {
  /// In git's format, and empty if nothing changed. A file that is not UTF-8 is written as binary, so that the patch
  /// can be stored in JSON. It is sent after the JSON fields, not among them.
  std::string patch;
  std::vector<ChangedFile> files;
  std::vector<std::string>
      left_out;  ///< Changed, but too large or unreadable. Encoded by `encode_path`, as are the rest.
  std::vector<std::string> ignored;          ///< Written, but ignored by the project. Caches are not listed.
  std::vector<std::string> ignored_deleted;  ///< The same, but deleted.
  std::vector<std::string> excluded;         ///< Written, but excluded by the request.
  std::vector<std::string> undone;           ///< Those of `files` that lose the user's uncommitted work.
  std::vector<std::string> stored_forms;     ///< Left out, since git wrote what it stores for them, with no filter.
  bool has_commits = false;                  ///< Commits were made in the workspace. Only the patch outlives it.

  static constexpr auto fields() {
    using schema::required;
    return std::tuple{required("files", &Changes::files),
                      required("left_out", &Changes::left_out),
                      required("ignored", &Changes::ignored),
                      required("ignored_deleted", &Changes::ignored_deleted),
                      required("excluded", &Changes::excluded),
                      required("undone", &Changes::undone),
                      required("stored_forms", &Changes::stored_forms),
                      required("has_commits", &Changes::has_commits)};
  }
};

/// Encodes a path so that JSON and a terminal can hold it. A percent sign, a control character and each high byte of a
/// name that is not UTF-8 become `%XX`.
std::string encode_path(std::string_view path);
std::string decode_path(std::string_view text);

/// A file of the store that has an encoded path on each line. One that is missing lists nothing.
Result<> write_path_list(const fs::path& file, const std::set<std::string>& paths);
std::set<std::string> read_path_list(const fs::path& file);

/// Whether a patch may touch it: it stays below the top of the tree, and out of every `.git`.
bool is_patchable(std::string_view path);

}  // namespace smith::workspace::diff
