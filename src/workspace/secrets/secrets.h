#pragma once

#include <string>
#include <vector>

#include "base/files.h"

namespace smith::workspace {

/// A larger file is not judged by what it holds.
inline constexpr size_t kMaxJudgedBytes = 4 << 20;

/// Decides which files of a tree the model must not see.
///
/// A glob with no slash matches a name at any depth. One with a slash matches the path from the top, where `*` also
/// matches slashes. `reveal` beats both `hide` and the built-in rules.
class Secrets {
 public:
  /// What the name of a file says about it.
  enum class ByName { shown, hidden, depends_on_content };

  /// `private_files` are files of the host, as absolute paths, that are hidden whatever their names.
  Secrets(std::vector<std::string> hide, std::vector<std::string> reveal, std::vector<std::string> private_files = {});

  /// `path` is relative to `root`. A few kinds of file are judged by what they hold.
  [[nodiscard]] bool hides(const fs::path& root, const std::string& path, bool is_folder) const;
  /// The two halves of `hides`, for a file that is not on disk. The folders above `path` are not looked at.
  [[nodiscard]] ByName by_name(const fs::path& root, const std::string& path, bool is_folder) const;
  [[nodiscard]] static bool by_content(const std::string& path, std::string_view text);

  /// Whether the user's own globs name `path`.
  [[nodiscard]] bool is_told_to_hide(const std::string& path) const;
  [[nodiscard]] bool is_told_to_reveal(const std::string& path) const;
  [[nodiscard]] const std::vector<std::string>& private_files() const { return private_files_; }
  /// A text that changes whenever the globs or the built-in rules do.
  [[nodiscard]] std::string rules() const;

 private:
  std::vector<std::string> hide_;
  std::vector<std::string> reveal_;
  std::vector<std::string> private_files_;
};

/// Whether a toolchain's settings seem to give a token or a password.
bool holds_credential(std::string_view settings);

/// The glob that matches this one path from the top of the tree.
std::string glob_of_path(const std::string& path);

/// Whether one of `globs`, read as `Secrets` does, matches a file or a folder below `root`.
bool matches_anything(const fs::path& root, const std::vector<std::string>& globs);

}  // namespace smith::workspace
