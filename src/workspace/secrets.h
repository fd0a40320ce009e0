#pragma once

#include <string>
#include <vector>

#include "base/files.h"

namespace smith::workspace {

/// Decides which files of a tree the model must not see.
///
/// A glob with no slash matches a name at any depth. One with a slash matches the path from the top, where `*` also
/// matches slashes. `reveal` beats both `hide` and the built-in rules.
class Secrets {
 public:
  Secrets(std::vector<std::string> hide, std::vector<std::string> reveal);

  /// `path` is relative to `root`. A few kinds of file are judged by what they hold.
  [[nodiscard]] bool hides(const fs::path& root, const std::string& path, bool is_folder) const;

 private:
  std::vector<std::string> hide_;
  std::vector<std::string> reveal_;
};

/// Whether a toolchain's settings seem to give a token or a password.
bool holds_credential(std::string_view settings);

/// Whether one of `globs`, read as `Secrets` does, matches a file or a folder below `root`.
bool matches_anything(const fs::path& root, const std::vector<std::string>& globs);

}  // namespace smith::workspace
