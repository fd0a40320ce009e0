#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace smith::swebench {

/// One file's part of a unified diff, in git's form or a plain one.
struct PatchedFile {
  std::string before;     ///< Its old path, as `patch -p1` reads it. Empty if the patch creates it.
  std::string after;      ///< Empty if the patch deletes it.
  std::string_view text;  ///< The part of the patch, headers included.

  [[nodiscard]] const std::string& path() const { return after.empty() ? before : after; }
};

/// The patch is untrusted, and may be malformed.
std::vector<PatchedFile> patched_files(std::string_view patch);

}  // namespace smith::swebench
