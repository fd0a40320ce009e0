#include "workspace/toolchains/editable.h"

#include <algorithm>

#include "base/text.h"
#include "workspace/secrets/git_folder.h"
#include "workspace/toolchains/user_places.h"

namespace smith::workspace {
namespace {

/// A .pth file has a folder on each line. A finder has a line `MAPPING = {'package': '/its/folder'}`.
std::vector<fs::path> import_folders(const fs::path& file) {
  std::vector<fs::path> folders;
  const std::string text = read_plain(file.parent_path(), file.filename(), 1 << 20);
  for (const std::string_view line : split_lines(text)) {
    if (file.extension() == ".pth") {
      folders.push_back(file.parent_path() / trim(line));
    } else if (line.starts_with("MAPPING")) {
      for (const std::string_view piece : split(line, '\'')) {
        if (piece.starts_with('/')) folders.push_back(fs::path(piece).parent_path());
      }
    }
  }
  return folders;
}

}  // namespace

std::vector<std::string> editable_folders(const fs::path& root, const std::vector<std::string>& installed) {
  std::vector<std::string> editable;
  for (const std::string& folder : installed) {
    if (!folder.ends_with("/lib") && !folder.ends_with("/versions")) continue;
    for (const fs::path& file : matches_in(folder, "{,*/lib/}python*/site-packages/{*.pth,__editable__*finder.py}")) {
      for (const fs::path& named : import_folders(file)) {
        std::error_code error;
        const fs::path real = fs::canonical(named, error);
        if (error || !is_within(real, root) || is_within(real, folder)) continue;
        const std::string relative = real.lexically_relative(root);
        if (std::ranges::count(editable, relative) == 0) editable.push_back(relative);
      }
    }
  }
  return editable;
}

}  // namespace smith::workspace
