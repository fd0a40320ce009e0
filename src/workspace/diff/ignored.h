#pragma once

#include "workspace/diff/request.h"

namespace smith::workspace::diff {

struct Sifted {
  std::vector<std::string> kept;
  std::vector<std::string> ignored;  ///< Caches are not listed.
};

/// Removes caches and ignored files from `paths`. A new file is judged by the current ignore rules. An existing file is
/// also dropped if the rules at the start ignored it, unless it was tracked. A file of the project's that was moved
/// stays.
Result<Sifted> sift_ignored(const std::vector<std::string>& paths, const Folders& folders, const Request& request);

/// Paths are encoded with `encode_path`.
struct IgnoredFolders {
  std::vector<std::string> folders;        ///< None lies in another.
  std::vector<std::string> project_files;  ///< The files in them that are tracked, or that no rule ignores.

  static constexpr auto fields() {
    return std::tuple{schema::required("folders", &IgnoredFolders::folders),
                      schema::required("project_files", &IgnoredFolders::project_files)};
  }
};

/// The folders of the request in which git would ignore a new file, and does ignore nearly all existing files.
Result<IgnoredFolders> find_ignored_folders(const Folders& folders, const Request& request);

/// The files and links of the base that no rule ignores, in any order.
Result<std::vector<std::string>> unignored_files(const Folders& folders);

}  // namespace smith::workspace::diff
