#pragma once

#include "workspace/diff/files.h"
#include "workspace/updates/secret_watch.h"
#include "workspace/updates/stamps.h"

namespace smith::workspace {

struct ProjectState;

/// What the user has changed in their tree since it was last read.
struct TreeEdits {
  TempFolder copies;                   ///< Holds each of `paths` and `git_paths`, unless it was deleted.
  std::set<std::string> paths;         ///< No secret is among them.
  std::set<std::string> git_paths;     ///< In the stand-ins for `.git`.
  std::set<std::string> secrets;       ///< New ones in the large parts, which workspaces must delete.
  std::vector<std::string> too_large;  ///< Changed, and left out.
  FileStamps stamps;
  std::optional<Survey> git;  ///< Has the new stand-ins, if a repository has changed.
  std::string git_print;

  [[nodiscard]] Result<diff::Version> read(const std::string& path) const;
};

/// Keeps the base, which patches are made against, up to date with the user's tree.
///
/// The snapshot never changes, because overlays are mounted on it. Later versions of its files lie beside it, in
/// `diff::kUpdates`. `smith-diff` compares with those, and `Workspace::catch_up` copies them into a workspace.
class Updates {
 public:
  /// `project` must outlive it.
  explicit Updates(ProjectState& project) : project_(project) {}

  /// Notes how the repositories stand. Call it before the survey's stand-ins are filtered.
  void note_repositories();
  /// Notes only where HEAD is.
  void note_head();
  /// Notes how the files stand, just before the snapshot is taken.
  Result<> note_files(TreeScan& tree, const LargeParts& large, bool is_for_copies, const Deadline& deadline);
  /// The user's edits below `folder` are not looked for.
  void skip(const fs::path& folder);

  /// Reads the user's tree again. A secret that has appeared is hidden from now on. Nothing else changes yet.
  Result<TreeEdits> find_edits(const Deadline& deadline);
  /// The files of the secrets that have appeared in the large folders since those were masked.
  Result<std::set<std::string>> find_unmasked_secrets(const Deadline& deadline);
  /// Moves the base to the tree as `find_edits` found it.
  Result<> accept(const TreeEdits& edits);
  /// Gives updated files the present time, so that a build system takes them for newer than all that it has made.
  void touch(const std::vector<std::string>& paths) const;
  /// Gives the base other versions of some files, but of no hidden one. Where the user's differ, they count as edits.
  Result<> set(const diff::Files& files);
  /// Gives the user's own versions of the files to which the model's changes have since been applied.
  [[nodiscard]] Result<> note_before_applied(const diff::Files& files) const;

  /// A file of the base.
  [[nodiscard]] Result<diff::Version> read(const std::string& path) const;
  /// The folder of the host that holds the base's version of `path`.
  [[nodiscard]] fs::path tree_of(const std::string& path) const;
  [[nodiscard]] const FileStamps& stamps() const { return stamps_; }
  /// Where HEAD is, as in "the branch main at 1a2b3c4d". Empty outside a repository.
  [[nodiscard]] const std::string& head() const { return head_; }

  /// It goes up from 0 as the base moves.
  [[nodiscard]] int64_t revision() const { return revision_; }
  [[nodiscard]] std::set<std::string> paths_since(int64_t revision) const;

 private:
  [[nodiscard]] std::set<std::string> skipped() const;
  /// Those in the present stamps or in `now` that may have changed.
  [[nodiscard]] std::vector<std::string> suspects(const FileStamps& now) const;
  Result<> copy_if_edited(const std::string& path, const Survey& survey, TreeEdits& edits, const Deadline& deadline);
  Result<> find_git_edits(Survey survey, TreeEdits& edits, const Deadline& deadline);
  Result<> copy_stand_in(const std::string& entry, const Survey& survey, TreeEdits& edits) const;
  /// A large folder shows the user's own, so a secret that appears there has to be deleted in each workspace.
  [[nodiscard]] std::set<std::string> unmasked_files(const std::vector<std::string>& secrets) const;
  void hide(const std::vector<std::string>& secrets);
  Result<> save_list() const;

  ProjectState& project_;
  LargeParts large_;
  bool is_for_copies_ = false;
  std::set<std::string> skipped_;
  std::set<std::string> masked_;  ///< The secrets that were there when the large parts were masked.
  SecretWatch watch_;
  std::set<std::string> unmasked_;  ///< As `find_unmasked_secrets` last found them.
  FileStamps stamps_;
  std::string git_print_;
  std::string head_;
  int64_t revision_ = 0;
  std::map<std::string, int64_t> revisions_;  ///< The revision at which each path was last updated.
};

}  // namespace smith::workspace
