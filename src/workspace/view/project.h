#pragma once

#include <memory>

#include "sandbox/jail/hiding.h"
#include "sandbox/jail/jail.h"
#include "workspace/snapshot/large_parts.h"
#include "workspace/toolchains/toolchains.h"
#include "workspace/view/host_programs.h"
#include "workspace/view/layers.h"
#include "workspace/view/options.h"
#include "workspace/view/survey.h"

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
  Result<> save_git_facts();
  /// Takes the snapshot, and decides between overlays and copies.
  Result<> freeze_tree(const Deadline& deadline);
  /// Fails where overlays cannot be had.
  Result<> plan_overlays(const Deadline& deadline);

  /// What `smith-diff` must know of the project. It leaves `excluded` out of a patch, as it does the secrets.
  [[nodiscard]] diff::Request request(const std::vector<std::string>& excluded) const;
  /// Runs `smith-diff VERB` with the store and `mounts`, and no workspace.
  [[nodiscard]] Result<std::string> ask_differ(const char* verb, const std::vector<jail::Mount>& mounts,
                                               const diff::Request& question, const Deadline& deadline) const;

  /// An overlay, or else an empty tree for a copy of `base`. Either has the layers beside it.
  Result<jail::SharedTree> new_tree(const Deadline& deadline);
  Result<jail::SharedTree> hold_tree(const Deadline& deadline) const;
  /// Why the layer at `index` has no overlay beside `tree`. Empty if it has one.
  [[nodiscard]] std::string why_read_only(const jail::SharedTree& tree, size_t index) const;

  [[nodiscard]] bool copies() const { return !why_copied_.empty(); }
  /// Whether commands find the workspace at the user's own path for the tree too. A copy links to what is installed
  /// there.
  [[nodiscard]] bool covers_root() const { return !copies() || (has_namespaces_ && survey_.installed.empty()); }
  /// The user's tree as it was at the start, less its secrets and its large parts.
  [[nodiscard]] fs::path snapshot() const { return store_.path() / diff::kSnapshot; }
  /// What workspaces are made from, but for a set-up's overlay.
  [[nodiscard]] fs::path base() const {
    return options_.image ? root() : copies() && is_set_up_ ? set_up_copy() : snapshot();
  }
  [[nodiscard]] fs::path set_up_copy() const { return store_.path() / "base"; }
  /// What shows the large parts, in the folder of a workspace.
  [[nodiscard]] jail::Overlay large_parts_overlay(const fs::path& folder) const;
  /// What an overlay is compared with after a set-up, in the folder of a workspace.
  [[nodiscard]] jail::Overlay set_up_base(const fs::path& folder) const { return {folder / "base", lowers_}; }

  Options options_;
  jail::SharedTree store_;  ///< See `diff::Folders::store`. Masks and what the set-up wrote lie there too.
  Survey survey_;
  std::optional<GitFolder> outer_repository_;  ///< That of the work tree of which the tree is only a part.
  LargeParts large_;
  std::vector<std::string> large_lowers_;  ///< Of their overlay.
  Toolchains toolchains_;
  HostPrograms host_programs_;       ///< For an image.
  std::vector<std::string> lowers_;  ///< Of the tree's overlay.
  std::vector<Layer> layers_;        ///< An unpacked image's root is the only one.
  std::string why_copied_;
  std::vector<std::string> warnings_;
  bool has_namespaces_ = false;  ///< It is asked only where a copy, a set-up or a port depends on it.
  bool has_tree_ = false;
  bool is_set_up_ = false;
};

/// The real path of a folder that can be a project. Any other is an input error.
Result<fs::path> find_root(const fs::path& given);

/// The top of the git work tree that `folder` lies in, if it lies in one. It runs no git.
std::optional<fs::path> enclosing_work_tree(const fs::path& folder);

}  // namespace smith::workspace
