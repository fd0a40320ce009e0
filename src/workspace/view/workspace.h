#pragma once

#include "workspace/diff/changes.h"
#include "workspace/diff/files.h"
#include "workspace/network/proxy_access.h"
#include "workspace/view/project.h"

namespace smith::workspace {

/// How a command in a workspace ended.
struct Ran {
  std::optional<Exit> exit;  ///< Nothing if it ran out of time.
  std::string output;        ///< Both streams: valid UTF-8, and only the start and the end of a very long output.
};

/// A private, writable view of a project, which jails see at /testbed. It has the user's uncommitted work, and none
/// of their secrets. It is removed with this object, which must outlive the jails that use it.
class Workspace {
 public:
  static Result<Workspace> make(Project& project, const Deadline& deadline);

  [[nodiscard]] const jail::SharedTree& tree() const { return tree_.shared; }

  /// Starts `smith-tools` in a jail of its own, with the project's toolchains. It serves MCP on `socket`.
  [[nodiscard]] Result<jail::Jail> serve_tools(int socket, const Deadline& deadline) const;
  /// Runs a shell command in another such jail. It is no error if `limit` passes first. `watch` gets the output
  /// as it comes.
  [[nodiscard]] Result<Ran> run(const std::string& command, Seconds limit, const Deadline& deadline,
                                size_t max_bytes = 8 << 20,
                                const std::function<void(std::string_view)>& watch = {}) const;
  /// The same in a jail whose only way out is a proxy. It lacks `Options::ports`, and the variables that keep a
  /// toolchain offline.
  [[nodiscard]] Result<Ran> run_behind_proxy(const std::string& command, const ProxyAccess& access, Seconds limit,
                                             const std::function<void(std::string_view)>& watch,
                                             const Deadline& deadline) const;
  /// Why that cannot be done here. Empty if it can.
  [[nodiscard]] std::string why_no_proxy() const;
  /// Writes a file as a command would. In an image, one that is anywhere, /tmp too, lasts for later commands.
  [[nodiscard]] Result<> put_file(const std::string& path, std::string_view bytes, const Deadline& deadline) const;
  /// What is at each of `paths`, which are relative to the top of the tree. No link is followed.
  [[nodiscard]] Result<diff::Files> read_files(const std::vector<std::string>& paths, const Deadline& deadline) const;
  /// Writes each of `files`, or removes it if it is absent.
  [[nodiscard]] Result<> write_files(const diff::Files& files, const Deadline& deadline) const;

  /// Overwrites the files that the project's `Updates` have changed since `revision`. A fresh workspace has them all.
  [[nodiscard]] Result<> catch_up(int64_t revision, const Deadline& deadline) const;
  /// Deletes the secrets that it has come to show, because the user has put them in a large folder. Call it before the
  /// model's code runs.
  [[nodiscard]] Result<> hide_new_secrets(const Deadline& deadline) const;
  /// Those of `paths` that are neither ignored nor in a cache.
  [[nodiscard]] Result<std::vector<std::string>> unignored(const std::set<std::string>& paths,
                                                           const Deadline& deadline) const;

  /// How it differs from the user's tree as that was last read, before any set-up. Ignored files, caches, secrets, all
  /// that is git's own and the paths in `excluded` do not count.
  [[nodiscard]] Result<diff::Changes> changes(const std::vector<std::string>& excluded, const Deadline& deadline) const;
  /// Undoes every change to it, and to its caches or its image. For a copy, that is far quicker than making another. No
  /// jail may be using it.
  Result<> reset(const Deadline& deadline);
  /// Applies a patch from `changes` to a fresh workspace. One that does not fit is an input error.
  Result<> apply(const std::string& patch, const Deadline& deadline);
  /// The same, which also gives what was at each of `paths` before, and what is there afterwards.
  Result<std::pair<diff::Files, diff::Files>> apply_and_read(const std::string& patch,
                                                             const std::vector<std::string>& paths,
                                                             const Deadline& deadline);
  /// `apply` for a patch from an earlier process, whose set-up may have done otherwise. See `diff::restore_saved`.
  Result<> restore(const std::string& patch, const Deadline& deadline);
  /// The files that a fresh workspace does not have as such a patch expects them, encoded by `encode_path`.
  [[nodiscard]] Result<std::vector<std::string>> outdated_files(const std::string& patch,
                                                                const Deadline& deadline) const;

  /// Notes every file, link and folder as it is now, git's and the ignored ones too. Of the earlier checkpoints, only
  /// `others` stay. These two are in snapshot/checkpoints.cpp.
  Result<> keep_checkpoint(int64_t id, std::vector<int64_t> others, const Deadline& deadline);
  /// Makes it what it was at that checkpoint. Its jails may live on, but no program may be writing in it.
  Result<> roll_back(int64_t id, const Deadline& deadline);

  /// The output of `smith-diff VERB`, for a verb that reads a `Request`.
  [[nodiscard]] Result<std::string> compare(const char* verb, const std::vector<std::string>& excluded,
                                            const Deadline& deadline) const;

 private:
  Workspace(Project& project, WorkspaceTree tree) : project_(&project), tree_(std::move(tree)) {}
  [[nodiscard]] Result<std::string> ask_about(const char* verb, const std::set<std::string>& paths,
                                              const Deadline& deadline) const;
  [[nodiscard]] Backend& backend() const { return *project_->backend_; }

  Project* project_;
  WorkspaceTree tree_;
};

}  // namespace smith::workspace
