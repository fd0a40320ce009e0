#pragma once

#include <functional>
#include <optional>

#include "workspace/secrets/secrets.h"
#include "workspace/view/options.h"

namespace smith::workspace {

/// Reads a project's files for a prompt, on the host. A link is followed only within the work tree, and never to a
/// hidden file or into `.git`. Paths are absolute.
class ProjectFiles {
 public:
  /// Gives the folder that has our copy of a file of the tree. Such a folder has no secrets.
  using TreeOf = std::function<fs::path(const std::string& path)>;

  ProjectFiles(const Options& options, TreeOf tree_of);

  [[nodiscard]] const fs::path& root() const { return root_; }
  /// The folders from the top of the git work tree down to the root.
  [[nodiscard]] std::vector<fs::path> folders_down_to_root() const;

  /// Nothing if no file is there. One that may not be shown, or is over `max_bytes`, is an input error.
  [[nodiscard]] Result<std::optional<std::string>> read(const fs::path& path, size_t max_bytes) const;
  /// The same for a file of the user's own, outside any project. It must really lie in `folder`, which may be a link.
  [[nodiscard]] Result<std::optional<std::string>> read_own(const fs::path& folder, const fs::path& path,
                                                            size_t max_bytes) const;

 private:
  /// For a file that the workspace does not have. Each name on the way down from `top` is judged.
  [[nodiscard]] bool is_secret(const fs::path& top, const fs::path& file) const;

  fs::path root_;
  fs::path top_;
  TreeOf tree_of_;
  Secrets secrets_;
};

}  // namespace smith::workspace
