#include "workspace/view/project.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/environment.h"
#include "workspace/view/tree_folders.h"

namespace smith::workspace {
namespace {

Result<> check_options(Options& options) {
  std::vector<int>& ports = options.ports;
  std::ranges::sort(ports);
  ports.erase(std::unique(ports.begin(), ports.end()), ports.end());
  if (ports.size() > jail::kMaxPorts) return fail(Cause::input, "at most {} ports can be allowed", jail::kMaxPorts);
  for (const int port : ports) {
    if (port < 1 || port > 65535) return fail(Cause::input, "{} is not a port: they go from 1 to 65535", port);
  }
  if (options.image && !options.setup.empty()) return fail(Cause::input, "--setup is for a repository, not an image");
  if (const std::string_view flag = options.network_flag(); !flag.empty() && !options.container.empty()) {
    return fail(Cause::input, "{} does not work with --container, since the container has no network", flag);
  }
  return {};
}

}  // namespace

Result<std::unique_ptr<Project>> Project::open(Options options, const Deadline& deadline) {
  if (!options.image) options.root = SMITH_TRY(find_root(options.root));
  SMITH_TRY(check_options(options));
  if (!find_program("git")) return fail(Cause::system, "work on a repository needs git, which is not on PATH");
  jail::TreeFolder folder = SMITH_TRY(new_tree_folder());
  jail::SharedTree store = SMITH_TRY(jail::SharedTree::make_empty(std::move(folder), deadline));
  std::unique_ptr<Project> project(new Project({std::move(options), std::move(store)}));

  ProjectState& state = project->state_;
  std::optional<Image>& image = state.options.image;
  project->backend_ = SMITH_TRY(image ? open_image_backend(state, *image, deadline)
                                      : open_folder_backend(state, project->updates_, deadline));
  return project;
}

Result<fs::path> find_root(const fs::path& given) {
  std::error_code error;
  const fs::path root = fs::canonical(given, error);
  if (error) return fail(Cause::input, "cannot use {} as the repository: {}", given.string(), error.message());
  if (!fs::is_directory(root, error)) return fail(Cause::input, "the repository {} is not a folder", given.string());
  if (root == root.root_path()) return fail(Cause::input, "/ cannot be the repository; name a project's folder");
  return root;
}

std::optional<fs::path> enclosing_work_tree(const fs::path& folder) {
  std::error_code error;
  for (fs::path at = fs::canonical(folder, error); !error && at != at.root_path(); at = at.parent_path()) {
    struct stat git{};
    // As git does, we pass over a repository that someone else has planted above us, in /tmp say.
    if (::lstat((at / ".git").c_str(), &git) == 0 && (git.st_uid == ::geteuid() || ::geteuid() == 0)) return at;
  }
  return std::nullopt;
}

}  // namespace smith::workspace
