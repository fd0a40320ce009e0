#include "tasks/repository/verifier.h"

#include <algorithm>

#include "base/clip.h"
#include "base/first_few.h"
#include "base/text.h"
#include "checks/host_effects.h"
#include "checks/log_lines.h"
#include "embedded/prompts/repo_rejected.txt.h"
#include "embedded/prompts/repo_review.txt.h"
#include "embedded/prompts/repo_submit.txt.h"
#include "embedded/prompts/repo_unchanged.txt.h"
#include "session/tree/conflicts.h"
#include "session/turns/turn_end.h"

namespace smith::tasks {
namespace {

using workspace::diff::hash_of;

constexpr size_t kMaxReviewReasons = 20;

bool adds_text(std::string_view patch, std::string_view text) {
  return std::ranges::any_of(split_lines(patch),
                             [&](std::string_view line) { return line.starts_with('+') && contains(line, text); });
}

std::string rejection_of(const checks::CheckResult& result) {
  return fmt::format(fmt::runtime(trim(embedded::repo_rejected)), fmt::arg("result", describe_check(result)));
}

bool is_rejection(std::string_view feedback) {
  return feedback.starts_with(embedded::repo_rejected.substr(0, embedded::repo_rejected.find('\n')));
}

Outcome review_outcome(const std::string& patch, std::vector<ReviewReason> reasons) {
  std::vector<std::string> details;
  for (const ReviewReason& reason : reasons) details.push_back(reason.detail);
  return {StopReason::needs_review, false, patch, "it needs review: " + join(details, "; "), std::move(reasons)};
}

}  // namespace

std::vector<std::string> describe_left_out(const workspace::diff::Changes& changes) {
  std::vector<std::string> lines;
  const auto add = [&](std::string_view why, const std::vector<std::string>& names) {
    if (!names.empty()) lines.push_back(fmt::format("left out of the patch, as {}: {}", why, first_few(names)));
  };
  add("too large or unreadable", changes.left_out);
  add("ignored by git", changes.ignored);
  add("hidden, or made by the check", changes.excluded);
  add("replaced by the form that git stores, with no filter run", changes.stored_forms);
  return lines;
}

Result<std::optional<Verdict>> RepoVerifier::review(const std::string& code, const Execution& execution,
                                                    const Deadline& deadline) {
  std::optional<workspace::diff::Changes> changes = std::exchange(offered_, std::nullopt);
  const bool was_asked = std::exchange(asked_to_submit_, false);
  if (!execution.answer) return std::nullopt;
  if (!changes) changes = SMITH_TRY(work_.changes(deadline));
  if (code.empty() && !changes->patch.empty() && !is_conversation_)
    return std::optional(judge_unsubmitted(changes->patch, execution.answer->text, was_asked));
  // A reply with no call and no change is the model's last word.
  if (code.empty()) doubted_empty_patch_ = true;
  pending_.reset();
  Submission submission{std::move(*changes), execution.answer->text};
  Result<Verdict> verdict = judge(submission, deadline);
  if (!verdict && verdict.error().cause != Cause::input) return fail(verdict.error());
  if (!verdict) verdict = Verdict{.feedback = "Not accepted: " + verdict.error().message};
  if (!verdict->ends_task()) {
    for (const std::string& line : describe_left_out(submission.changes)) verdict->feedback += "\nNote: " + line;
  }
  submission.accepted = verdict->accepted;
  submission_ = std::move(submission);
  return std::optional(std::move(*verdict));
}

Result<> RepoVerifier::recall(const std::string& code, const Execution& execution,
                              const std::optional<Verdict>& verdict, const Deadline& deadline) {
  // A resumed conversation goes on with a new turn, and has its results in the journal.
  if (!verdict || is_conversation_) return {};
  if (verdict->feedback.starts_with(fmt::format("Not accepted: {}", install::kFreshInstall))) return {};
  // The report needs the results of a patch that was accepted, and any other refusal is quick to find again.
  if (verdict->review.empty() && !is_rejection(verdict->feedback))
    return Verifier::recall(code, execution, verdict, deadline);
  const workspace::diff::Changes changes = SMITH_TRY(work_.changes(deadline));
  doubted_undone_.insert(changes.undone.begin(), changes.undone.end());
  pending_.reset();
  if (verdict->review.empty()) {
    rejected_.insert(rejection_key(verdict->answer));
  } else {
    judge_review(verdict->answer, verdict->review);
  }
  return {};
}

void RepoVerifier::reset() {
  submission_.reset();
  pending_.reset();
  doubted_empty_patch_ = asked_to_submit_ = false;
  told_.clear();
  flaky_.reset();
  rejected_.clear();
}

std::string RepoVerifier::rejection_key(const std::string& patch) const {
  return fmt::format("{} {}", hash_of(patch), install_ != nullptr ? install_->count() : 0);
}

Outcome RepoVerifier::conclude(Outcome outcome, const std::string& patch) const {
  const bool is_cut_short = is_ceiling(outcome.stop_reason) || outcome.stop_reason == StopReason::stuck;
  if (is_cut_short && pending_ && pending_->patch == patch) return pending_->outcome;
  return outcome;
}

std::optional<std::string> RepoVerifier::objection_to(const Submission& submission) {
  const workspace::diff::Changes& changes = submission.changes;
  if (changes.patch.empty()) {
    if (trim(submission.summary).empty()) return "Nothing has changed, and the answer is empty.";
    if (work_.repo().in_image()) return "Nothing has changed: the answer to this task is a patch.";
    if (submission.summary == "None")
      return "Nothing has changed, and the answer is None. Make a change, or answer in a sentence.";
  }
  if (const std::vector<std::string> conflicts = session::unresolved_conflicts(changes.patch); !conflicts.empty())
    return "Not accepted. " + session::how_to_resolve(conflicts);
  // Where there is no real /testbed, a command has this in its place.
  if (const std::string real = work_.workspace().tree().path(); adds_text(changes.patch, real)) {
    return "Not accepted: the patch holds the workspace's temporary path, which a command wrote for /testbed. "
           "Use a relative path, or write that text with edit_file or write_file.";
  }
  const size_t doubted = doubted_undone_.size();
  doubted_undone_.insert(changes.undone.begin(), changes.undone.end());
  if (doubted_undone_.size() == doubted) return std::nullopt;
  return fmt::format(
      "Not accepted: the patch undoes the user's uncommitted work in {}. Restore it (git stash pop, or "
      "see get_patch()). If the task calls for this, call final_answer again.",
      first_few(changes.undone));
}

// The words may well be "I could not finish", so they never submit a patch.
Verdict RepoVerifier::judge_unsubmitted(const std::string& patch, const std::string& words, bool was_asked) {
  constexpr size_t kMaxWordsBytes = 4'000;
  asked_to_submit_ = !was_asked;
  if (!was_asked) return {.feedback = std::string(trim(embedded::repo_submit))};
  if (pending_ && pending_->patch == patch) return session::verdict_that_ends_with(pending_->outcome);
  return session::verdict_that_ends_with(
      {StopReason::gave_up, false, patch,
       "the model stopped without submitting its changes: " + clip(words, kMaxWordsBytes)});
}

Verdict RepoVerifier::judge_unchanged(const Submission& submission) {
  if (is_conversation_) return {.accepted = true, .answer = submission.summary, .is_reply = true};
  pending_ = {submission.changes.patch, {StopReason::no_change, false, submission.summary, "nothing was changed"}};
  if (std::exchange(doubted_empty_patch_, true)) return session::verdict_that_ends_with(pending_->outcome);
  const checks::CheckResult& baseline = *work_.repo().baseline();
  return {.feedback = std::string(trim(embedded::repo_unchanged)) +
                      (baseline.passed ? "" : "\nThe check stands as it did:\n" + describe_check(baseline))};
}

Verdict RepoVerifier::judge_review(const std::string& patch, std::vector<ReviewReason> reasons) {
  reasons.resize(std::min(reasons.size(), kMaxReviewReasons));
  const size_t told_before = told_.size();
  std::string lines;
  for (const ReviewReason& reason : reasons) {
    told_.insert(reason.kind);
    if (reason.kind == ReviewReason::Kind::flaky) flaky_ = reason;
    lines += "* " + reason.detail + "\n";
  }
  pending_ = {patch, review_outcome(patch, reasons)};
  if (is_conversation_ || told_.size() == told_before) return session::verdict_that_ends_with(pending_->outcome);
  return {.answer = patch,
          .feedback = fmt::format(fmt::runtime(trim(embedded::repo_review)), fmt::arg("reasons", trim_end(lines))),
          .review = std::move(reasons)};
}

Result<checks::Verification> RepoVerifier::verify(const Submission& submission, const checks::PatchedFiles& files,
                                                  const Deadline& deadline) {
  const std::string& patch = submission.changes.patch;
  if (!work_.repo().checks_by_command()) {
    checks::CheckResult result = SMITH_TRY(work_.repo().check_patch(patch, deadline));
    return checks::Verification{.result = result, .is_rejected = !result.passed};
  }
  const bool was_rejected = rejected_.contains(rejection_key(patch));
  if (install_ != nullptr) SMITH_TRY(install_->prepare_check(files.after, deadline));
  // Each further try is one more chance to pass by luck.
  const bool is_doubted = rejected_.size() >= 2 || work_.failed_in_workspace(patch);
  checks::Verification found = SMITH_TRY(
      checks::verify(work_.repo().runner(), files, {allows_test_changes_, is_doubted, was_rejected}, deadline));
  if (install_ != nullptr && !found.is_rejected && !allows_test_changes_)
    std::ranges::copy(install_->reasons_for_review(), std::back_inserter(found.review));
  if (found.is_rejected || std::ranges::count(found.review, ReviewReason::Kind::flaky, &ReviewReason::kind) > 0)
    return found;
  if (was_rejected && !flaky_)
    flaky_ = {ReviewReason::Kind::flaky, "this very patch failed the check before the run was resumed"};
  if (flaky_) found.review.push_back(*flaky_);
  return found;
}

Result<Verdict> RepoVerifier::judge(Submission& submission, const Deadline& deadline) {
  if (std::optional<std::string> objection = objection_to(submission))
    return Verdict{.feedback = std::move(*objection)};
  const std::string& patch = submission.changes.patch;
  const bool has_check = !work_.repo().check().empty();
  const checks::PatchedFiles files = SMITH_TRY(work_.repo().read_patched(submission.changes, deadline));
  if (work_.repo().checks_by_command() && files.after.empty()) return judge_unchanged(submission);

  std::vector<ReviewReason> reasons;
  if (has_check) {
    submission.verification = SMITH_TRY(verify(submission, files, deadline));
    if (submission.verification->is_rejected) {
      rejected_.insert(rejection_key(patch));
      return Verdict{.answer = patch, .feedback = rejection_of(submission.verification->result)};
    }
    reasons = submission.verification->review;
  }
  for (std::string& effect : checks::find_host_effects(files, work_.repo().project(), deadline))
    reasons.insert(reasons.begin(), {ReviewReason::Kind::runs_on_host, std::move(effect)});
  if (!reasons.empty()) return judge_review(patch, std::move(reasons));
  return Verdict{.accepted = true, .verified = has_check, .answer = patch.empty() ? submission.summary : patch};
}

}  // namespace smith::tasks
