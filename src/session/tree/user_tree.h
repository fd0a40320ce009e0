#pragma once

#include <functional>

#include "session/tree/conflicts.h"
#include "session/tree/patch_bases.h"
#include "session/tree/saved_stamps.h"
#include "workspace/view/workspace.h"

namespace smith::session {

/// What a task on the user's own tree lends to `UserTree`. All of it must outlive that.
struct TreeAccess {
  workspace::Project* project = nullptr;
  workspace::Workspace* workspace = nullptr;
  const workspace::diff::Changes* saved = nullptr;  ///< Those of the latest `TaskEnvironment::patch`.
  std::function<Result<workspace::diff::Changes>(const Deadline&)> find_changes;
  /// Called when the base has moved. `is_ignored` says that only ignored files have changed.
  std::function<void(bool is_ignored)> on_base_moved;
  /// A line for each part of an edit that would act outside the sandbox.
  std::function<std::vector<std::string>(const workspace::Edit&, const Deadline&)> find_host_effects;
};

/// A turn, and the saved patches that it began and ended with.
struct TurnPatches {
  int64_t first_step = 0;
  std::string start_file;
  std::string end_file;
};

/// What the user has done in their tree. The lists are encoded by `encode_path`.
struct TakenIn {
  std::vector<std::string> files;      ///< Their edits. Ignored files are taken in too, but not listed.
  std::vector<std::string> conflicts;  ///< The files in which those collide with the pending changes.
  std::vector<std::string> replaced;   ///< The same for changes that no patch holds, where the user's edits win.
  std::vector<std::string> applied;    ///< The tree has got the pending changes to these.
  std::vector<std::string> too_large;  ///< Edited, and not taken in.
  std::string head;                    ///< Where HEAD is, if it has moved.
};

/// The files as they must be once a turn is taken back. The lists are encoded by `encode_path`.
struct Reversal {
  workspace::diff::Files files;      ///< Each file that may differ from the base.
  std::vector<std::string> changed;  ///< Those that change back.
  std::vector<std::string> applied;  ///< Those of them that the turn has changed in the user's tree too.
  std::vector<std::string> kept;     ///< The user has since edited the turn's own lines in these, so they stay.
};

/// Keeps a live workspace and the user's own tree in step. The pending changes are the difference between the workspace
/// and the base, which is the user's tree as it was last read. One thread uses it.
class UserTree {
 public:
  UserTree(TreeAccess access, const fs::path& run_folder);

  /// Keeps what the patch that is about to be saved was made against.
  Result<> keep_base_of_patch();
  /// Makes the workspace whole, if writing to it has failed after the base moved. No patch may be made until then.
  Result<> finish_writing(const Deadline& deadline);

  enum class OnConflict { keep_both, change_nothing };
  /// Moves the base to the user's tree as it is now, and merges their edits into the workspace. Call
  /// `finish_taking_in` once the new patch and the news are recorded.
  /// `before_moving`, if it is set, is called first if the base's files may change.
  Result<TakenIn> take_in(OnConflict on_conflict, const std::function<Result<>()>& before_moving,
                          const Deadline& deadline);
  Result<> finish_taking_in();
  /// Reads the files of a large tree that there has been no time for, so that a later process can tell an edit from a
  /// new time.
  Result<> complete_stamps(const Deadline& patience);

  /// Writes `edit`, which is all or a part of the saved `patch`, to the user's tree, and moves the base with it.
  Result<> apply(const workspace::Edit& edit, const std::string& patch, const Deadline& deadline);
  [[nodiscard]] std::vector<std::string> host_effects(const workspace::Edit& edit, const Deadline& deadline) const {
    return access_.find_host_effects(edit, deadline);
  }
  /// Lets the model rewrite its own applied changes, which are otherwise guarded as the user's uncommitted work. See
  /// `TreeHistory::only_changed_by_us`.
  Result<> note_applied_files(const std::map<std::string, std::string>& patch_files);
  /// The session has moved HEAD, so that is no news.
  void note_own_commit();

  /// For a resumed run: gives the base the files that the saved patch `file` was made against, and then those of each
  /// later patch, so that old steps find what they first saw. The next `take_in` brings the user's own versions back.
  Result<> rewind_to(const std::string& file, const Deadline& deadline);
  /// Keeps the base of a patch that an older version of smith saved, if its `files` can still be found.
  void adopt(const std::string& patch, const std::vector<workspace::diff::ChangedFile>& files) const;

  /// For a turn that led from the patch `start` to `end`. `applied` are the files that have reached the user's tree
  /// since it began.
  Result<Reversal> plan_reversal(const std::string& start, const std::string& end, const std::set<std::string>& applied,
                                 const Deadline& deadline);
  /// Writes that to a workspace which has gone back to a time when `revision()` gave `revision`.
  Result<> write_reversal(const Reversal& reversal, int64_t revision, const Deadline& deadline);

  [[nodiscard]] int64_t revision() const { return updates().revision(); }
  /// Whether `take_in` can name what has changed since an earlier process.
  [[nodiscard]] bool has_stamps() const { return stamps_.exists(); }
  [[nodiscard]] const PatchBases& bases() const { return bases_; }
  [[nodiscard]] const workspace::Project& project() const { return *access_.project; }
  [[nodiscard]] const workspace::diff::Changes& saved() const { return *access_.saved; }

 private:
  /// What the pending changes become, given the user's edits.
  struct Plan {
    Merge merge;
    std::set<std::string> applied;    ///< The tree has these changes now.
    std::set<std::string> identical;  ///< Those of them that the user has not edited as well.
    std::set<std::string> replaced;   ///< See `TakenIn`.
  };
  /// A file as it was before it got the markers of a conflict.
  struct Unmerged {
    workspace::diff::Version base;
    workspace::diff::Version ours;
    workspace::diff::Version marked;
  };
  /// What the workspace lacks.
  struct Unwritten {
    int64_t revision = 0;
    workspace::diff::Files files;
  };

  [[nodiscard]] workspace::Updates& updates() const { return access_.project->updates(); }
  [[nodiscard]] Result<workspace::diff::Files> read_pending(const workspace::diff::Changes& changes,
                                                            const Deadline& deadline) const;
  Result<Plan> plan_merge(const workspace::TreeEdits& edits, const Deadline& deadline);
  /// For the changes that no patch holds, such as those to ignored files.
  Result<> plan_merge_outside_patch(const workspace::TreeEdits& edits, const workspace::diff::Changes& changes,
                                    Plan& plan, const Deadline& deadline) const;
  Result<> set_base(const workspace::diff::Files& files, const Deadline& deadline);

  TreeAccess access_;
  fs::path run_folder_;
  PatchBases bases_;
  SavedStamps stamps_;
  /// The files that had changed when this process first read the tree, until they are taken in.
  std::optional<std::set<std::string>> before_start_;
  bool are_stamps_stale_ = false;
  std::string kept_patch_;
  std::map<std::string, std::string> noted_applied_;
  std::optional<Unwritten> unwritten_;
  std::map<std::string, Unmerged> unmerged_;
  workspace::diff::Files rewound_;  ///< The base's own versions of the files that `rewind_to` has replaced.
  std::map<int, std::vector<workspace::diff::ChangedFile>> files_of_patch_;  ///< By the patch's number.
};

}  // namespace smith::session
