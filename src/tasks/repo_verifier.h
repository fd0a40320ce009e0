#pragma once

#include <set>

#include "contract/verifier.h"
#include "tasks/repo_reproduction.h"
#include "tasks/repo_work.h"

namespace smith::tasks {

/// Judges the workspace's own patch when the model calls `final_answer`. With a check, it accepts only a patch that
/// passes on a clean workspace. Where nothing changed, the answer is the model's text.
class RepoVerifier : public Verifier {
 public:
  /// The last submission that was judged.
  struct Submission {
    workspace::diff::Changes changes;
    std::string summary;  ///< The argument of `final_answer`.
    std::optional<CheckResult> result;
    bool accepted = false;
    std::vector<std::string> edited_meanwhile;  ///< The user's edits outside the patch, which the check saw.
    std::optional<Reproduction> reproduction;   ///< For a verified patch, where the check is a command.
  };

  /// `work` must outlive it.
  explicit RepoVerifier(RepoWork& work) : work_(work) {}

  Result<std::optional<Verdict>> review(const std::string& code, const Execution& execution,
                                        const Deadline& deadline) override;
  void reset() override {}

  /// The changes that were saved for the step that has just run. These are then the ones that it judges, though a
  /// process in the background may have made more.
  void offer(workspace::diff::Changes changes) { offered_ = std::move(changes); }

  [[nodiscard]] const std::optional<Submission>& submission() const { return submission_; }

 private:
  Result<Verdict> judge(Submission submission, const Deadline& deadline);
  /// Why the changes should go back to the model before any check, if they should.
  std::optional<std::string> objection_to(const workspace::diff::Changes& changes);

  RepoWork& work_;
  std::optional<workspace::diff::Changes> offered_;
  std::optional<Submission> submission_;
  bool doubted_empty_patch_ = false;
  std::set<std::string> doubted_undone_;
};

/// "a, b, c, d, e, and 2 more"
std::string first_few(std::vector<std::string> names);

/// A line for each reason that kept something which the model wrote out of the patch.
std::vector<std::string> describe_left_out(const workspace::diff::Changes& changes);

}  // namespace smith::tasks
