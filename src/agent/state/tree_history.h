#pragma once

#include <map>
#include <set>

#include "protocol/user_event.h"

namespace smith::agent {

/// What has passed between a session and the user's tree. An undo does not take it back. A turn is known by the number
/// of its first step, and paths are as the events have them.
class TreeHistory {
 public:
  /// Some files of a saved patch, which have reached the user's tree.
  struct Applied {
    std::string patch_file;
    std::vector<std::string> files;
  };

  /// `step` is the latest that has finished.
  void note(const event::PatchApplied& applied, int64_t step);
  void note(const event::TreeChanged& changed, int64_t step);
  /// What the model said of the `files` that it changed in a turn.
  void note_summary(int64_t turn, std::string text, std::vector<std::string> files);
  /// The model has been given `untold_notes` as `turn` began.
  void note_told(int64_t turn);
  /// The turn's summary no longer counts, and what the model was told in it must be told again.
  void note_undone(int64_t turn);

  [[nodiscard]] std::vector<std::string> untold_notes() const;
  /// Since the session's last commit on the current branch, oldest first.
  [[nodiscard]] const std::vector<Applied>& uncommitted() const { return uncommitted_; }
  [[nodiscard]] const std::optional<Applied>& last_applied() const { return last_applied_; }
  /// The applied files that the user has not edited since, each with the first patch that changed it.
  [[nodiscard]] const std::map<std::string, std::string>& only_changed_by_us() const { return only_changed_by_us_; }
  /// The files that have reached the user's tree since `turn` began.
  [[nodiscard]] std::set<std::string> applied_since(int64_t turn) const;
  /// For a commit of `files`, oldest first. Unless it `holds_applied` changes, it has only the pending ones.
  [[nodiscard]] std::vector<std::string> summaries_of(const std::vector<std::string>& files, bool holds_applied) const;

 private:
  struct Summary {
    int64_t turn = 0;
    std::string text;
    std::vector<std::string> files;
    bool is_applied = false;
  };
  struct Note {
    std::string text;
    int64_t told_in = 0;  ///< 0 until the model has had it.
  };

  void note_applied(Applied applied, int64_t step);

  std::vector<Applied> uncommitted_;
  std::optional<Applied> last_applied_;
  std::map<std::string, int64_t> applied_after_;  ///< For each file, the last step before it was last applied.
  std::map<std::string, std::string> only_changed_by_us_;
  std::vector<Summary> summaries_;
  std::vector<Note> notes_;
  std::string conflict_advice_;
};

}  // namespace smith::agent
