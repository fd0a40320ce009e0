#include "workspace/view/copy_backend.h"

#include <algorithm>

#include "workspace/diff/changes.h"
#include "workspace/view/linked_paths.h"
#include "workspace/view/relocate.h"
#include "workspace/view/tree_folders.h"

namespace smith::workspace {

Result<jail::SharedTree> CopyBackend::mount_tree(const Deadline& deadline) {
  jail::TreeFolder folder = SMITH_TRY(new_tree_folder());
  jail::SharedTree tree = SMITH_TRY(mount_with_layers(std::move(folder), {}, deadline));
  warn_of_read_only_caches(tree);
  return tree;
}

Result<> CopyBackend::reset(WorkspaceTree& tree, const Deadline& deadline) {
  // The layers can only be reset by mounting new ones. The copy then moves to their folder.
  if (has_mounted_layer(tree.shared)) {
    jail::SharedTree fresh = SMITH_TRY(mount_tree(deadline));
    const jail::SharedTree old = std::exchange(tree.shared, std::move(fresh));
    SMITH_TRY(move_folder(old.path(), tree.path()));
  }
  return fill_tree(tree, deadline);
}

Result<> CopyBackend::fill_tree(WorkspaceTree& tree, const Deadline& deadline) {
  SMITH_TRY(copy_tree(base_, tree.path(), tree.stamps, deadline));
  if (!covers_root()) {
    const bool has_testbed = host().has_namespaces || !options().container.empty();
    const std::string place = has_testbed ? jail::kTestbed : tree.path().string();
    const std::set<fs::path> linked = linked_paths_of(root());
    std::vector<std::string> names(linked.begin(), linked.end());
    names.push_back(root());
    // The longest goes first, since one path may end with another, as /var/home/me does with /home/me.
    std::ranges::sort(names, std::greater{}, &std::string::size);
    for (const std::string& name : names) SMITH_TRY(relocate_builds(tree.path(), survey(), name, place, deadline));
  }
  tree.made_ns = diff::now_ns();
  return {};
}

Result<> CopyBackend::keep_setup(const WorkspaceTree& tree) {
  base_ = store() / "base";
  return move_folder(tree.path(), base_);
}

}  // namespace smith::workspace
