#include "sandbox/jail/hiding.h"

#include <algorithm>
#include <set>

#include "base/files.h"

namespace smith::jail {

void hide_in(std::vector<Mount>& mounts, const Hidden& hidden, const std::string& workspace) {
  const auto is_of_tree = [&](const std::string& path) { return !hidden.tree.empty() && is_within(path, hidden.tree); };
  std::set<std::string> covered;
  std::set<std::string> trees;
  std::erase_if(mounts, [&](const Mount& mount) {
    if (mount.access != Access::read && mount.access != Access::copy_on_write) return false;
    std::error_code error;
    const fs::path source = fs::canonical(mount.source, error);
    const auto is_itself_hidden = [&](const std::string& path) {
      return source == path || (is_of_tree(path) && is_within(source, path));
    };
    if (error) return false;
    if (std::ranges::any_of(hidden.paths, is_itself_hidden)) return true;

    const auto in_jail = [&](const fs::path& path) {
      return path == source ? mount.target : (mount.target / path.lexically_relative(source)).string();
    };
    const bool holds_tree = !hidden.tree.empty() && is_within(hidden.tree, source);
    if (holds_tree) trees.insert(in_jail(hidden.tree));
    for (const std::string& path : hidden.paths) {
      if (is_within(path, source) && !(holds_tree && is_of_tree(path))) covered.insert(in_jail(path));
    }
    return source == hidden.tree;
  });

  // These go first, because the later of two mounts at one place is the visible one.
  std::vector<Mount> covers;
  covered.insert(trees.begin(), trees.end());
  for (const std::string& target : covered) covers.push_back({Access::hidden, "", target});
  for (const std::string& target : trees) {
    if (!workspace.empty() && target != kTestbed) covers.push_back({Access::write, workspace, target});
  }
  mounts.insert(mounts.begin(), covers.begin(), covers.end());
}

}  // namespace smith::jail
