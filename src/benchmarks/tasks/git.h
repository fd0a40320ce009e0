#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "base/deadline.h"
#include "base/progress.h"
#include "sandbox/jail/jail.h"

namespace smith::own_tasks {

/// Runs git in `folder` with none of the user's settings, so that a tree is the same for every user, and no hook or
/// filter runs. Gives its output. Its complaint is an input error.
Result<std::string> plain_git(const fs::path& folder, std::vector<std::string> arguments, const Deadline& deadline,
                              std::string_view input = {});

/// The same with the user's settings and logins, for a repository of theirs or a server. Nobody is asked for a
/// password.
Result<std::string> users_git(const fs::path& folder, std::vector<std::string> arguments, const Deadline& deadline);

/// The full id of the commit that `name` stands for, in the repository that holds `folder`.
Result<std::string> find_commit(const fs::path& folder, const std::string& name, const Deadline& deadline);

/// A folder beside the workspaces, where no jail looks. It is removed with its owner, even if we are killed.
Result<jail::SharedTree> new_private_tree(const Deadline& deadline);

/// Clones of repositories, each made once and kept for as long as this lives. Any thread may use it.
class Clones {
 public:
  explicit Clones(Progress progress) : progress_(std::move(progress)) {}

  /// A bare clone of `url`. If `commit` is on none of its branches, the server is asked for that too.
  Result<fs::path> get(const std::string& url, const std::string& commit, const Deadline& deadline);

 private:
  Progress progress_;
  std::mutex mutex_;
  std::map<std::string, jail::SharedTree> clones_;
};

}  // namespace smith::own_tasks
