#pragma once

#include <memory>

#include "jail/hiding.h"
#include "jail/jail.h"
#include "workspace/host_programs.h"
#include "workspace/layers.h"
#include "workspace/options.h"
#include "workspace/survey.h"
#include "workspace/toolchains.h"

namespace smith::workspace {

/// The user's tree or an image as it was found at the start, from which any number of workspaces are made. It never
/// writes to either. One thread uses it and its workspaces, which it must outlive.
class Project {
 public:
  static Result<std::unique_ptr<Project>> open(Options options, const Deadline& deadline);

  [[nodiscard]] const fs::path& root() const { return options_.root; }
  [[nodiscard]] const Survey& survey() const { return survey_; }
  /// What a jail that shows folders of the host must leave out of them.
  [[nodiscard]] jail::Hidden hidden() const;
  /// Why workspaces are copies. Empty while they are copy-on-write views.
  [[nodiscard]] const std::string& why_copied() const { return why_copied_; }
  /// What the user should know, such as a cache that is read-only. It is complete once a workspace has been made.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

  /// Adds to `Options::variables`, for the jails that start from now on.
  void set_variables(const std::map<std::string, std::string>& variables) {
    for (const auto& [name, value] : variables) options_.variables[name] = value;
  }

 private:
  friend class Workspace;
  Project(Options options, jail::SharedTree store) : options_(std::move(options)), store_(std::move(store)) {}

  Result<> open_folder(const Deadline& deadline);
  Result<> open_image(Image& image, const Deadline& deadline);
  Result<> hide_later_history(const Deadline& deadline);
  Result<> run_setup(const Deadline& deadline);
  Result<> save_git_facts() const;

  /// An overlay, or else an empty tree for a copy of `base`. Either has the layers beside it.
  Result<jail::SharedTree> new_tree(const Deadline& deadline);
  Result<jail::SharedTree> hold_tree(const Deadline& deadline) const;
  /// Why the layer at `index` has no overlay beside `tree`. Empty if it has one.
  [[nodiscard]] std::string why_read_only(const jail::SharedTree& tree, size_t index) const;

  [[nodiscard]] bool copies() const { return !why_copied_.empty(); }
  /// Whether commands find the workspace at the user's own path for the tree too. A copy links to what is installed
  /// there.
  [[nodiscard]] bool covers_root() const { return !copies() || (has_namespaces_ && survey_.installed.empty()); }
  /// What workspaces are made from, but for a set-up's overlay: the user's own tree, or else a copy of it.
  [[nodiscard]] fs::path base() const { return copies() ? store_.path() / "base" : root(); }
  /// What an overlay is compared with after a set-up, in the folder of a workspace.
  [[nodiscard]] jail::Overlay set_up_base(const fs::path& folder) const { return {folder / "base", lowers_}; }

  Options options_;
  jail::SharedTree store_;  ///< See `diff::Folders::store`. Masks and what the set-up wrote lie there too.
  int64_t opened_ns_ = 0;
  Survey survey_;
  Toolchains toolchains_;
  HostPrograms host_programs_;       ///< For an image.
  std::vector<std::string> lowers_;  ///< Of the tree's overlay.
  std::vector<Layer> layers_;        ///< An unpacked image's root is the only one.
  std::string why_copied_;
  std::vector<std::string> warnings_;
  bool has_namespaces_ = false;  ///< It is asked only where a copy, a set-up or a port depends on it.
  bool has_tree_ = false;        ///< All workspaces must be of one kind, so the first one decides.
  bool is_set_up_ = false;
};

/// The real path of a folder that can be a project. Any other is an input error.
Result<fs::path> find_root(const fs::path& given);

/// The top of the git work tree that `folder` lies in, if it lies in one. It runs no git.
std::optional<fs::path> enclosing_work_tree(const fs::path& folder);

}  // namespace smith::workspace
