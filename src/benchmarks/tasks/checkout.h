#pragma once

#include "benchmarks/tasks/git.h"
#include "benchmarks/tasks/row.h"

namespace smith::own_tasks {

/// A task's tree, in a new repository that lacks all that the model must not see. The user's own is only read.
///
/// Git copies only what the commit reaches, so no later commit, branch, stash, reflog or stray object comes along. The
/// earlier history comes too, unless the tree is not exactly the commit's, or that history holds something hidden. Then
/// there is one commit. Files that git ignores are left out.
class Checkout {
 public:
  static Result<Checkout> make(const OwnGoal& goal, Clones& clones, const Deadline& deadline);

  [[nodiscard]] const fs::path& root() const { return root_; }
  /// The full id of the goal's commit. It is empty for a folder that is taken as it is.
  [[nodiscard]] const std::string& commit() const { return commit_; }
  /// Git's id of the files, which changes whenever one of them does.
  [[nodiscard]] const std::string& tree_id() const { return tree_id_; }

 private:
  explicit Checkout(jail::SharedTree store) : store_(std::move(store)), root_(store_.path() / "repository") {}

  jail::SharedTree store_;
  fs::path root_;
  std::string commit_;
  std::string tree_id_;
};

}  // namespace smith::own_tasks
