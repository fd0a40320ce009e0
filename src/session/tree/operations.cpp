// How a session's work reaches the user's tree, and how their edits reach it.

#include <algorithm>

#include "base/first_few.h"
#include "base/text.h"
#include "session/session.h"
#include "session/stored_run.h"
#include "session/tree/commit_request.h"

namespace smith::session {
namespace {

/// Once files have been written, recording that is not interrupted.
constexpr Seconds kRecordingTime{120};

/// The event for writing `patch`, with what is known against it.
event::PatchApplied with_verdict_on(const std::string& patch, const agent::SessionState& state) {
  event::PatchApplied applied{.patch_file = state.patch_file};
  if (patch.empty()) return applied;
  const agent::Judgement* known = state.judgement_of(patch);
  if (known != nullptr) applied.review = known->outcome.review;
  std::erase_if(applied.review,
                [](const ReviewReason& reason) { return reason.kind == ReviewReason::Kind::not_checked; });
  if (known != nullptr && known->outcome.verified) return applied;
  if (!applied.review.empty()) {
    applied.doubt = "they need your review";
  } else if (state.check_command().empty()) {
    applied.doubt = known == nullptr || known->outcome.solved() ? "there is no check" : "the model did not finish them";
  } else if (known != nullptr && known->check == CheckState::failed) {
    applied.doubt = "the check fails with them";
  } else {
    applied.doubt = "the check has not run on them and your tree as they now are";
  }
  return applied;
}

}  // namespace

Result<std::vector<std::string>> Session::take_in_edits(UserTree::OnConflict on_conflict,
                                                        const std::function<Result<>()>& before_moving) {
  UserTree* tree = environment_->user_tree();
  if (tree == nullptr) return {};
  const std::string patch_file = state().patch_file;
  TakenIn taken = SMITH_TRY(tree->take_in(on_conflict, before_moving, deadline_));
  if (!taken.conflicts.empty() && on_conflict == UserTree::OnConflict::change_nothing) {
    SMITH_TRY(recorder_.record(event::TreeChanged{.conflicts = taken.conflicts}));
    return std::move(taken.conflicts);
  }
  if (!taken.too_large.empty())
    SMITH_TRY(recorder_.record(event::Warning{"too large to take in from your tree: " + first_few(taken.too_large)}));
  if (!taken.replaced.empty()) {
    const std::string files = first_few(taken.replaced);
    SMITH_TRY(
        recorder_.record(event::Warning{fmt::format("your edits conflict with the model's changes to files that no "
                                                    "patch holds: {}. It now has your versions, and its own are in {}",
                                                    files, (folder() / kReplacedFolder).string())}));
    SMITH_TRY(recorder_.record(event::TreeChanged{
        .advice = fmt::format(
            "The user's edits conflict with your changes to files that no patch holds, and have replaced them: {}.",
            files)}));
  }
  const bool has_edits = !taken.files.empty() || !taken.applied.empty() || !taken.conflicts.empty();
  if (has_edits) SMITH_TRY(interpreter_->save(Deadline::after(kRecordingTime)));
  // Both the user and the model are reminded of earlier conflicts too.
  const std::vector<std::string> conflicts = unresolved_conflicts(recorder_.saved_patch());
  if (has_edits || !taken.head.empty() || !conflicts.empty()) {
    SMITH_TRY(recorder_.record(event::TreeChanged{std::move(taken.files), conflicts, std::move(taken.applied),
                                                  patch_file, std::move(taken.head),
                                                  conflicts.empty() ? "" : how_to_resolve(conflicts)}));
  }
  SMITH_TRY(tree->finish_taking_in());
  SMITH_TRY(tree->note_applied_files(state().tree.only_changed_by_us()));
  if (has_edits) SMITH_TRY(refresh_result());
  return conflicts;
}

Result<UserTree*> Session::tree_to_write(std::string_view done) {
  SMITH_TRY(prepare());
  UserTree* tree = environment_->user_tree();
  if (tree == nullptr) return fail(Cause::input, "nothing was {}: this conversation has no repository", done);
  const std::vector<std::string> conflicts = SMITH_TRY(take_in_edits(UserTree::OnConflict::change_nothing));
  if (conflicts.empty()) return tree;
  return fail(
      Cause::input,
      "nothing was {}, because of the conflict in {}. Tell the model how to resolve it, or take back your edit, "
      "or /undo the turn",
      done, first_few(conflicts));
}

Result<> Session::ask_about_host_effects(const workspace::Edit& edit, event::PatchApplied& applied) {
  const std::vector<std::string> effects = environment_->user_tree()->host_effects(edit, deadline_);
  std::erase_if(applied.review, [](const ReviewReason& each) { return each.kind == ReviewReason::Kind::runs_on_host; });
  for (const std::string& effect : effects) applied.review.push_back({ReviewReason::Kind::runs_on_host, effect});
  if (effects.empty()) return {};
  if (applied.doubt.empty()) applied.doubt = "they need your review";
  const ApprovalRequest request{.kind = ApprovalRequest::Kind::apply,
                                .question = "These changes can act outside the sandbox. Go ahead?",
                                .detail = join(effects, "\n")};
  const bool is_allowed = SMITH_TRY(approvals_.ask(request, deadline_));
  if (!is_allowed) return fail(Cause::input, "your tree was left as it is, and the changes are still pending");
  return {};
}

Result<> Session::write_to_tree(const workspace::Edit& edit, event::PatchApplied& applied) {
  if (edit.after.empty()) return {};
  SMITH_TRY(environment_->user_tree()->apply(edit, recorder_.saved_patch(), deadline_).context("nothing was applied"));
  for (const auto& [path, version] : edit.after) applied.written.push_back(workspace::diff::encode_path(path));
  applied.files = applied.written;
  return interpreter_->save(Deadline::after(kRecordingTime));
}

Result<> Session::record_applied(const event::PatchApplied& applied) {
  SMITH_TRY(recorder_.record(applied));
  SMITH_TRY(environment_->user_tree()->finish_taking_in());
  SMITH_TRY(refresh_result());
  if (applied.written.empty() || applied.is_reversal || !applied.doubt.empty()) return {};
  // The user's tree is now the very one that passed.
  return recorder_.record(event::ResultChanged{state().ending().outcome, state().ending().details, CheckState::passed});
}

Result<> Session::perform(const operation::Apply& /*operation*/) {
  const UserTree* tree = SMITH_TRY(tree_to_write("applied"));
  const std::string patch = recorder_.saved_patch();
  if (patch.empty()) return fail(Cause::input, "there are no pending changes to apply");
  const workspace::Edit edit = SMITH_TRY(tree->bases().edit_of(patch, deadline_));
  event::PatchApplied applied = with_verdict_on(patch, state());
  SMITH_TRY(ask_about_host_effects(edit, applied));
  SMITH_TRY(write_to_tree(edit, applied));
  return record_applied(applied);
}

Result<> Session::perform(const operation::Commit& commit) {
  UserTree* tree = SMITH_TRY(tree_to_write("committed"));
  const std::string patch = recorder_.saved_patch();
  if (patch.empty() && state().tree.uncommitted().empty())
    return fail(Cause::input, "there are no changes of the model's to commit");
  workspace::CommitRequest request = SMITH_TRY(commit_request(state().tree, folder(), tree->bases(), deadline_));
  request.pending = SMITH_TRY(tree->bases().edit_of(patch, deadline_));
  request.new_branch = commit.branch;
  event::PatchApplied applied = with_verdict_on(patch, state());
  SMITH_TRY(ask_about_host_effects(request.pending, applied));
  const auto made = SMITH_TRY(workspace::PreparedCommit::make(request, deadline_).context("nothing was committed"));

  if (commit.branch.empty()) SMITH_TRY(write_to_tree(request.pending, applied));
  if (Result<> published = made.publish(Deadline::after(kRecordingTime)); !published) {
    if (!applied.written.empty()) SMITH_TRY(record_applied(applied));
    return std::move(published).context("nothing was committed");
  }
  applied.files = made.files();
  applied.branch = valid_utf8(made.branch());
  applied.commit = made.id();
  applied.subject = made.subject();
  applied.is_new_branch = !commit.branch.empty();
  if (!applied.is_new_branch) tree->note_own_commit();
  SMITH_TRY(record_applied(applied));
  const std::string warning = warning_about(made);
  if (warning.empty() || !applied.doubt.empty() || state().check_command().empty()) return {};
  return recorder_.record(event::Warning{warning});
}

int64_t Session::tree_mark() const {
  return environment_->user_tree() == nullptr ? 0 : environment_->user_tree()->revision();
}

Result<Reversal> Session::plan_reversal(const TurnPatches& turn) {
  UserTree* tree = environment_->user_tree();
  if (tree == nullptr) return Reversal();
  const std::string start = SMITH_TRY(read_saved_patch(folder(), turn.start_file));
  const std::string end = SMITH_TRY(read_saved_patch(folder(), turn.end_file));
  return tree->plan_reversal(start, end, state().tree.applied_since(turn.first_step), deadline_);
}

Result<> Session::finish_reversal(const Reversal& reversal, int64_t mark) {
  UserTree* tree = environment_->user_tree();
  if (tree == nullptr) return {};
  const Deadline deadline = Deadline::after(kRecordingTime);
  SMITH_TRY(tree->write_reversal(reversal, mark, deadline));
  return interpreter_->save(deadline);
}

Result<> Session::apply_reversal(const Reversal& reversal) {
  if (reversal.applied.empty()) return {};
  const workspace::Edit pending =
      SMITH_TRY(environment_->user_tree()->bases().edit_of(recorder_.saved_patch(), deadline_));
  event::PatchApplied applied{.is_reversal = true, .patch_file = state().patch_file};
  SMITH_TRY(write_to_tree(pending.only(reversal.applied), applied));
  return record_applied(applied);
}

}  // namespace smith::session
