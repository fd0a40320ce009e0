// What the folders of the host that a project's jails show must not give away.

#include "base/environment.h"
#include "workspace/view/project.h"
#include "workspace/view/tree_folders.h"

namespace smith::workspace {

jail::Hidden Project::hidden() const {
  if (options_.image) return {};
  std::vector<fs::path> paths = {config_folder(), cache_folder(), state_folder(), scratch_folder()};
  paths.insert(paths.end(), toolchains_.secrets.begin(), toolchains_.secrets.end());
  // The objects of a linked worktree, or of a tree that is a part of a repository, lie outside it.
  for (const auto& [work_tree, git] : survey_.repositories) paths.insert(paths.end(), {git.own, git.common});
  if (const std::optional<fs::path> top = enclosing_work_tree(root().parent_path())) {
    paths.push_back(*top / ".git");
    if (const std::optional<GitFolder> git = find_git_folder(*top, *top)) paths.push_back(git->common);
  }

  jail::Hidden hidden{.tree = root(), .workspace_fits_tree = !copies() || survey_.installed.empty()};
  for (const std::string& path : survey_.secrets) hidden.paths.push_back(root() / path);
  for (const std::string& path : survey_.git_entries) hidden.paths.push_back(root() / path);
  std::error_code error;
  // Those in the tree are among the survey's secrets, unless the user has revealed them.
  for (const std::string& file : options_.private_files) {
    if (!is_within(fs::canonical(file, error), root())) paths.emplace_back(file);
  }
  // The file that a hidden link names is the secret, wherever it lies. A link to a program is no way to hide that.
  for (const std::string& path : survey_.secrets) {
    const fs::path real = fs::canonical(root() / path, error);
    if (!is_within(real, root()) && !is_within(real, "/usr") && fs::is_regular_file(real, error)) paths.push_back(real);
  }
  for (const fs::path& path : paths) {
    if (const fs::path real = fs::canonical(path, error); !error) hidden.paths.push_back(real);
  }
  return hidden;
}

}  // namespace smith::workspace
