#pragma once

#include "workspace/diff/request.h"

namespace smith::workspace::diff {

struct Sifted {
  std::vector<std::string> kept;
  std::vector<std::string> ignored;  ///< Less the caches.
};

/// Takes the caches and what the project ignores out of `paths`. A new file is judged by the rules as they are now. An
/// old one is ignored by the rules at the start too, unless it was tracked.
Result<Sifted> sift_ignored(const std::vector<std::string>& paths, const Folders& folders, const Request& request);

/// Paths are through `encode_path`.
struct IgnoredFolders {
  std::vector<std::string> folders;        ///< None lies in another.
  std::vector<std::string> project_files;  ///< The files in them that are tracked, or that no rule ignores.

  static constexpr auto fields() {
    return std::tuple{schema::required("folders", &IgnoredFolders::folders),
                      schema::required("project_files", &IgnoredFolders::project_files)};
  }
};

/// Those of the request's folders of the base in which a new file would be ignored, and all but a few old ones are.
Result<IgnoredFolders> find_ignored_folders(const Folders& folders, const Request& request);

/// The files and links of the base that no rule ignores, in any order.
Result<std::vector<std::string>> unignored_files(const Folders& folders);

}  // namespace smith::workspace::diff
