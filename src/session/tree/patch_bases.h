#pragma once

#include <optional>

#include "workspace/apply/apply.h"
#include "workspace/updates/updates.h"

namespace smith::session {

/// A run's folder `bases`. For each saved patch it has the files that the patch was made against, so that the patch can
/// be merged, committed or reversed after the user's tree has changed.
class PatchBases {
 public:
  static constexpr const char* kFolderName = "bases";

  /// `root` is the user's tree.
  PatchBases(fs::path run_folder, fs::path root) : run_(std::move(run_folder)), root_(std::move(root)) {}

  /// Keeps the versions that `base` has of the files of `changes`.
  [[nodiscard]] Result<> keep(const workspace::diff::Changes& changes, const workspace::Updates& base) const;
  /// Keeps only their fingerprints.
  [[nodiscard]] Result<> keep_list(const std::string& patch,
                                   const std::vector<workspace::diff::ChangedFile>& files) const;
  /// Nothing for a patch that was edited, or that an older version of smith saved.
  [[nodiscard]] std::optional<std::vector<workspace::diff::ChangedFile>> files_of(const std::string& patch) const;
  /// `files` as their patch expects them. What was not kept is looked for in the tree and in the run's `originals`. It
  /// is an input error if one is nowhere.
  [[nodiscard]] Result<workspace::diff::Files> read(const std::vector<workspace::diff::ChangedFile>& files) const;
  /// What a patch that was kept does to its files.
  [[nodiscard]] Result<workspace::Edit> edit_of(const std::string& patch, const Deadline& deadline) const;

  /// Notes that all of `patch` is in the user's tree, until a session has taken that in. An empty one clears the note.
  [[nodiscard]] Result<> mark_applied(const std::string& patch) const;
  [[nodiscard]] bool has_mark() const;
  [[nodiscard]] bool is_marked(const std::string& patch) const;

  [[nodiscard]] const fs::path& root() const { return root_; }
  [[nodiscard]] fs::path originals() const { return run_ / "originals"; }

 private:
  [[nodiscard]] fs::path folder() const { return run_ / kFolderName; }
  [[nodiscard]] std::string mark_for(const std::string& patch) const;
  [[nodiscard]] Result<> put(const std::string& name, std::string_view bytes) const;

  fs::path run_;
  fs::path root_;
};

}  // namespace smith::session
