#pragma once

#include "sandbox/jail/jail.h"
#include "workspace/diff/request.h"
#include "workspace/view/options.h"
#include "workspace/view/survey.h"

namespace smith::workspace {

/// What is known about a project, whichever back end makes its workspaces.
struct ProjectState {
  Options options;
  jail::SharedTree store;  ///< See `diff::Folders::store`. It also holds masks, and what the set-up wrote.
  Survey survey;
  std::optional<GitFolder> outer_repository;   ///< Set if the tree is a subfolder of a git work tree.
  std::vector<std::string> sparse_work_trees;  ///< As in `diff::Request`.
  std::vector<std::string> warnings;

  /// Saves git's ignore rules, HEAD and index in the store, where `smith-diff` reads them.
  Result<> save_git_state();
  /// The input for `smith-diff`. It leaves `excluded` out of a patch, as it does the secrets.
  [[nodiscard]] diff::Request diff_request(const std::vector<std::string>& excluded) const;
  /// Runs `smith-diff VERB` with the store and `mounts`, and no workspace.
  [[nodiscard]] Result<std::string> ask_differ(const char* verb, const std::vector<jail::Mount>& mounts,
                                               const diff::Request& question, const Deadline& deadline) const;
};

}  // namespace smith::workspace
