#pragma once

#include <string>
#include <vector>

#include "base/deadline.h"
#include "base/fd.h"
#include "base/files.h"
#include "schema/fields.h"

namespace smith::workspace {

/// Holds a folder for each repository. It lies beside the workspaces, so that they can have hard links to its packs.
fs::path histories_folder();

/// A history that has been searched for hidden files, and packed without them.
struct PackedHistory {
  /// Raise it when the format changes, or when code comes to hide what it did not hide before.
  static constexpr int64_t kVersion = 1;

  int64_t version = kVersion;
  std::string rules;                ///< A hash of all that decided what is hidden.
  std::string tips;                 ///< The ids that the search started from, one a line.
  std::vector<std::string> hidden;  ///< The ids of the blobs that were left out.
  std::vector<std::string> paths;   ///< The paths that those have had, as `diff::encode_path` writes them.
  std::vector<std::string> files;   ///< The names of the packs and of their indexes.
  int64_t updates = 0;              ///< How often new commits have been added.

  static constexpr auto fields() {
    using schema::required;
    using T = PackedHistory;
    return std::tuple{
        required("format_version", &T::version), required("rules", &T::rules), required("tips", &T::tips),
        required("hidden", &T::hidden),          required("paths", &T::paths), required("files", &T::files),
        required("updates", &T::updates)};
  }
};

/// One repository's folder in the cache, which is locked for as long as this object lives. A run takes its own links to
/// the packs, so the folder can be rebuilt or removed while the run goes on. A cache that cannot be used is empty.
class HistoryCache {
 public:
  /// Waits while another process has the folder of `work_tree`.
  static Result<HistoryCache> open(const fs::path& work_tree, const Deadline& deadline);

  /// Links the packs into the folder `packs`. Gives an empty history if none is kept for these `rules`.
  [[nodiscard]] PackedHistory load(const std::string& rules, const fs::path& packs) const;
  /// Keeps `history`, whose files lie in `packs`, in place of what was kept.
  void save(const PackedHistory& history, const fs::path& packs) const;

 private:
  fs::path folder_;
  Fd lock_;
};

/// Gives the regular file `from` the new name `to`, or copies it where a hard link cannot be made.
Result<> link_or_copy(const fs::path& from, const fs::path& to);

}  // namespace smith::workspace
