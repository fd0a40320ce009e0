#include "workspace/view/linked_paths.h"

#include "base/environment.h"

namespace smith::workspace {

std::set<fs::path> linked_paths_of(const fs::path& root) {
  std::set<fs::path> paths;
  for (const char* variable : {"HOME", "PWD"}) {
    fs::path folder = fs::path(environment(variable).value_or("")).lexically_normal();
    for (; folder.is_absolute() && folder != folder.root_path(); folder = folder.parent_path()) {
      std::error_code error;
      const fs::path real = fs::canonical(folder, error);
      if (error || !is_within(root, real)) continue;
      const fs::path path = (folder / root.lexically_relative(real) / "").lexically_normal().parent_path();
      if (path != root) paths.insert(path);
      break;
    }
  }
  return paths;
}

}  // namespace smith::workspace
