#pragma once

#include "workspace/apply/apply.h"
#include "workspace/apply/user_git.h"

namespace smith::workspace {

struct CommitRequest {
  fs::path root;  ///< The paths of the edits start here.
  /// The edits that were made in the tree since the last commit, oldest first. What the user has committed or taken
  /// back meanwhile is passed over.
  std::vector<Edit> applied;
  Edit pending;  ///< It is not in the tree.
  /// It is told whether the commit has anything of `applied`.
  std::function<std::string(const std::vector<std::string>& files, bool holds_applied)> message_for;
  std::string new_branch;  ///< If empty, the commit is for the current branch.
};

/// A commit on top of the user's HEAD, by the user, with our changes and none of their uncommitted work.
class PreparedCommit {
 public:
  /// Writes the commit's objects, and changes no ref, no index and no file. Every reason why there can be no such
  /// commit is an input error.
  static Result<PreparedCommit> make(const CommitRequest& request, const Deadline& deadline);

  /// Makes the new branch. Or else moves the current one, and gives the index the same changes, so that what the user
  /// has staged stays staged. If it is killed in between, the changes are staged, and can be committed again.
  [[nodiscard]] Result<> publish(const Deadline& deadline) const;

  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] const std::string& subject() const { return subject_; }
  /// Empty for a detached HEAD.
  [[nodiscard]] const std::string& branch() const { return branch_; }
  /// From the request's root, encoded by `encode_path`.
  [[nodiscard]] const std::vector<std::string>& files() const { return files_; }
  /// The files in which the user has uncommitted work of their own, by git's names, encoded in the same way.
  [[nodiscard]] const std::vector<std::string>& left_out() const { return left_out_; }

 private:
  explicit PreparedCommit(UserGit git) : git_(std::move(git)) {}
  Result<> choose_branch(const std::string& new_branch);
  Result<> write(const std::string& entries, const std::string& message);

  UserGit git_;
  std::string parent_;  ///< Empty before the first commit.
  std::string id_;
  std::string branch_;
  bool is_new_branch_ = false;
  std::string subject_;
  std::string index_entries_;  ///< For `git update-index --index-info`.
  std::vector<std::string> files_;
  std::vector<std::string> left_out_;
};

}  // namespace smith::workspace
