#pragma once

#include <memory>

#include "workspace/view/backend.h"
#include "workspace/view/project_files.h"

namespace smith::workspace {

/// The user's tree or an image as it was last read, from which any number of workspaces are made. It never
/// writes to either. It must outlive its workspaces. Each of those is for one thread, and while there are several
/// threads, none may set variables or take in updates.
class Project {
 public:
  static Result<std::unique_ptr<Project>> open(Options options, const Deadline& deadline);

  [[nodiscard]] const fs::path& root() const { return state_.options.root; }
  [[nodiscard]] const Options& options() const { return state_.options; }
  [[nodiscard]] const Survey& survey() const { return state_.survey; }
  [[nodiscard]] ProjectFiles files() const {
    return {state_.options,
            [this](const std::string& path) { return state_.options.image ? root() : updates_.tree_of(path); }};
  }
  /// Not for an image.
  [[nodiscard]] Updates& updates() { return updates_; }
  /// What a jail that shows folders of the host must leave out of them.
  [[nodiscard]] jail::Hidden hidden() const { return backend_->hidden(); }
  /// Why workspaces are copies. Empty while they are copy-on-write views.
  [[nodiscard]] std::string why_copied() const { return backend_->why_copied(); }
  /// What the user should know, such as a cache that is read-only. It is complete once a workspace has been made.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return state_.warnings; }

  /// Adds to `Options::variables`, for the jails that start from now on.
  void set_variables(const std::map<std::string, std::string>& variables) {
    for (const auto& [name, value] : variables) state_.options.variables[name] = value;
  }

 private:
  friend class Workspace;
  explicit Project(ProjectState state) : state_(std::move(state)) {}

  ProjectState state_;
  Updates updates_{state_};
  std::unique_ptr<Backend> backend_;
};

/// The real path of a folder that can be a project. Any other is an input error.
Result<fs::path> find_root(const fs::path& given);

/// The top of the git work tree that `folder` lies in, if it lies in one. It runs no git.
std::optional<fs::path> enclosing_work_tree(const fs::path& folder);

}  // namespace smith::workspace
