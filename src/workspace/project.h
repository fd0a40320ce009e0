#pragma once

#include <memory>

#include "jail/jail.h"
#include "workspace/options.h"
#include "workspace/survey.h"
#include "workspace/toolchains.h"

namespace smith::workspace {

/// The user's tree as it was found at the start, from which any number of workspaces are made. It never writes to the
/// tree. One thread uses it and its workspaces, which it must outlive.
class Project {
 public:
  static Result<std::unique_ptr<Project>> open(Options options, const Deadline& deadline);

  [[nodiscard]] const fs::path& root() const { return options_.root; }
  [[nodiscard]] const Survey& survey() const { return survey_; }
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

  /// An overlay, or else an empty tree for a copy of `base`.
  Result<jail::SharedTree> new_tree(const Deadline& deadline);
  Result<jail::SharedTree> new_overlay(const Deadline& deadline) const;
  Result<> save_git_facts() const;
  [[nodiscard]] bool copies() const { return !why_copied_.empty(); }
  /// What workspaces are compared with: the user's own tree under an overlay, and otherwise a copy of it.
  [[nodiscard]] fs::path base() const { return copies() ? store_.path() / "base" : root(); }

  Options options_;
  jail::SharedTree store_;  ///< See `diff::Folders::store`.
  int64_t opened_ns_ = 0;
  Survey survey_;
  Toolchains toolchains_;
  std::string why_copied_;
  std::vector<std::string> warnings_;
  bool has_overlay_ = false;  ///< All workspaces must be of one kind, so the first one decides.
};

/// The real path of a folder that can be a project. Any other is an input error.
Result<fs::path> find_root(const fs::path& given);

/// The top of the git work tree that `folder` lies in, if it lies in one. It runs no git.
std::optional<fs::path> enclosing_work_tree(const fs::path& folder);

}  // namespace smith::workspace
