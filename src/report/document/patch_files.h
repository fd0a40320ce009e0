#pragma once

#include <cstdint>
#include <string>
#include <string_view>

/// Reads a patch in git's format, in order to show it.
namespace smith::report {

struct FileDiff {
  std::string_view header;  ///< Up to the first hunk.
  std::string_view hunks;
  int64_t added = 0;
  int64_t removed = 0;
};

/// Removes the first file from `patch`, which must not be empty.
FileDiff take_file(std::string_view& patch);

/// From "diff --git a/PATH b/PATH", where a path may hold spaces or be quoted. A rename gives "OLD → NEW".
std::string path_in(std::string_view header);

/// Such as "new, binary". Empty for an ordinary edit.
std::string kind_of_change(std::string_view header);

/// The number after `sign` in "@@ -1,2 +3,4 @@".
uint64_t hunk_start(std::string_view header, char sign);

}  // namespace smith::report
