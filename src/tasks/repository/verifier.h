#pragma once

#include <set>

#include "checks/verification.h"
#include "protocol/verifier.h"
#include "tasks/repository/install_tool.h"
#include "tasks/repository/work.h"

namespace smith::tasks {

/// Judges the workspace's own patch when the model calls `final_answer`. With a check, it accepts only a patch that
/// passes on a clean workspace. With no check and no change, the answer is the model's text.
class RepoVerifier : public Verifier {
 public:
  /// The last submission that was judged.
  struct Submission {
    workspace::diff::Changes changes;
    std::string summary;  ///< The argument of `final_answer`.
    std::optional<checks::Verification> verification;
    bool accepted = false;
  };

  /// `work` and `install`, which may be null, must outlive it.
  RepoVerifier(RepoWork& work, InstallTool* install, bool allows_test_changes)
      : work_(work), install_(install), allows_test_changes_(allows_test_changes) {}

  Result<std::optional<Verdict>> review(const std::string& code, const Execution& execution,
                                        const Deadline& deadline) override;
  /// Takes what it needs from the verdict, so that a resumed run does not repeat the checks of rejected patches.
  Result<> recall(const std::string& code, const Execution& execution, const std::optional<Verdict>& verdict,
                  const Deadline& deadline) override;
  void reset() override;
  /// From now on a reply with no code submits the changes too, and a patch that needs review goes to the user at once.
  void serve_conversation() { is_conversation_ = true; }
  [[nodiscard]] bool serves_conversation() const { return is_conversation_; }

  /// The changes that were saved for the step that has just run. These are then the ones that it judges, though a
  /// process in the background may have made more.
  void offer(workspace::diff::Changes changes) { offered_ = std::move(changes); }

  [[nodiscard]] const std::optional<Submission>& submission() const { return submission_; }

  /// If a budget ended a run whose `patch` had only to be submitted once more, gives the outcome of doing so.
  [[nodiscard]] Outcome conclude(Outcome outcome, const std::string& patch) const;

 private:
  Result<Verdict> judge(Submission& submission, const Deadline& deadline);
  /// Why the changes should go back to the model before any check, if they should.
  std::optional<std::string> objection_to(const Submission& submission);
  /// For a reply with no call, after files have changed.
  Verdict judge_unsubmitted(const std::string& patch, const std::string& words, bool was_asked);
  Verdict judge_unchanged(const Submission& submission);
  Verdict judge_review(const std::string& patch, std::vector<ReviewReason> reasons);
  Result<checks::Verification> verify(const Submission& submission, const checks::PatchedFiles& files,
                                      const Deadline& deadline);

  /// A patch that failed before an install says nothing about the same patch after it.
  [[nodiscard]] std::string rejection_key(const std::string& patch) const;

  /// What a second submission of `patch` would end the run with.
  struct Pending {
    std::string patch;
    Outcome outcome;
  };

  RepoWork& work_;
  InstallTool* install_;
  bool allows_test_changes_;
  bool is_conversation_ = false;
  std::optional<workspace::diff::Changes> offered_;
  std::optional<Submission> submission_;
  std::optional<Pending> pending_;
  bool doubted_empty_patch_ = false;
  bool asked_to_submit_ = false;  ///< By the last verdict.
  std::set<std::string> doubted_undone_;
  std::set<ReviewReason::Kind> told_;    ///< The model has heard of these reasons for review.
  std::optional<ReviewReason> flaky_;    ///< Once the check has contradicted itself, no later pass of it is proof.
  std::multiset<std::string> rejected_;  ///< The key of each patch that failed the check, each time.
};

/// A line for each reason that kept something which the model wrote out of the patch.
std::vector<std::string> describe_left_out(const workspace::diff::Changes& changes);

}  // namespace smith::tasks
