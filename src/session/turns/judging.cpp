// When a conversation runs its check, and what the report says of its changes between turns.

#include <algorithm>

#include "base/text.h"
#include "session/session.h"
#include "session/turns/turn_end.h"

namespace smith::session {
namespace {

constexpr double kLeastTimeForChecks = 1'800;

Outcome failed_check_outcome(std::string patch) {
  return {StopReason::gave_up, false, std::move(patch), "the check fails with these changes"};
}

std::string describe_first_check(const Json& details) {
  const Json& first = member(member(details, "repository"), "baseline");
  const std::string summary = string_member(first, "summary");
  return fmt::format("With no changes pending, the check {}{}",
                     member(first, "passed") == true ? "passes" : string_member(first, "ending"),
                     summary.empty() ? "" : ": " + summary);
}

}  // namespace

Result<> Session::run_first_check(const Deadline& deadline) {
  // A run of the check gets a third of this. A conversation's budget is hours long, which is too long to wait on a
  // hang.
  const Seconds time(std::max(kLeastTimeForChecks, options_.limits.seconds / 8));
  return environment_->prepared().run_first_check(options_.is_conversation ? deadline.within(time) : deadline);
}

bool Session::has_changes_to_judge(const std::string& code) const {
  const std::string& patch = recorder_.saved_patch();
  if (state().is_planning || patch.empty()) return false;
  if (patch != turn_.start_patch) return true;
  // With `final_answer`, the model can also submit what an earlier turn left unfinished.
  const agent::Judgement* known = state().judgement_of(patch);
  return !code.empty() && (known == nullptr || known->check == CheckState::not_run);
}

Result<std::optional<Verdict>> Session::review_in_conversation(const std::string& code, const Execution& execution,
                                                               const Deadline& deadline) {
  if (!execution.answer || !interpreter_->has_workspace()) {
    std::optional<Verdict> verdict = SMITH_TRY(environment_->task().verifier().review(code, execution, deadline));
    if (verdict) verdict->is_reply = verdict->accepted;
    return verdict;
  }
  if (!has_changes_to_judge(code)) {
    if (trim(execution.answer->text).empty()) return Verdict{.feedback = "The answer is empty. Reply in words."};
    return Verdict{.accepted = true, .answer = execution.answer->text, .is_reply = true};
  }
  // The model has heard why the check fails, and has turned to the user.
  if (code.empty() && turn_.failed_patch == recorder_.saved_patch())
    return verdict_that_ends_with(failed_check_outcome(recorder_.saved_patch()));

  const bool has_check = !state().check_command().empty();
  if (has_check) SMITH_TRY(recorder_.record(event::CheckStarted{state().check_command()}));
  const Result<Verdict> verdict = judge_changes(code, execution, deadline);
  const CheckState found = verdict ? check_state_of(*verdict) : CheckState::not_run;
  if (found == CheckState::failed) turn_.failed_patch = recorder_.saved_patch();
  if (has_check) SMITH_TRY(recorder_.record(event::CheckFinished{found}));
  if (!verdict) return fail(verdict.error());
  return *verdict;
}

Result<Verdict> Session::judge_changes(const std::string& code, const Execution& execution, const Deadline& deadline) {
  if (const Result<> first = state().check_command().empty() ? Result<>() : run_first_check(deadline); !first) {
    if (first.error().cause != Cause::input) return fail(first.error());
    return verdict_that_ends_with(unchecked_outcome(recorder_.saved_patch(), first.error().message));
  }
  SMITH_TRY(ask_about_walls());
  if (needs_new_environment_) return fail(Cause::cancelled, "the sandbox starts again");
  // That run has shown which files the check itself makes, and those now leave the patch.
  SMITH_TRY(interpreter_->save(deadline));
  if (!has_changes_to_judge(code)) return Verdict{.accepted = true, .answer = execution.answer->text, .is_reply = true};
  return *SMITH_TRY(environment_->task().verifier().review(code, execution, deadline));
}

Result<event::CheckFinished> Session::check_changes(const Deadline& deadline) {
  SMITH_TRY(interpreter_->save(deadline));
  const std::string patch = recorder_.saved_patch();
  environment_->task().forget_answers();
  const Execution submission{.answer = Answer{state().last_summary}};
  const std::optional<Verdict> verdict =
      patch.empty() ? std::nullopt : SMITH_TRY(environment_->task().verifier().review("", submission, deadline));
  const Json details = environment_->task().details();
  if (!verdict || verdict->is_reply) {
    const bool passes = member(member(member(details, "repository"), "baseline"), "passed") == true;
    return event::CheckFinished{passes ? CheckState::passed : CheckState::failed, describe_first_check(details), true};
  }
  const CheckState found = check_state_of(*verdict);
  if (found == CheckState::not_run) return event::CheckFinished{found, verdict->feedback, true};

  Outcome outcome{verdict->stop_reason.value_or(StopReason::solved), verdict->verified, patch, {}, verdict->review};
  if (verdict->stop_reason) outcome.error = verdict->feedback;
  if (found == CheckState::failed) outcome = failed_check_outcome(patch);
  std::string text = found == CheckState::failed ? verdict->feedback : verdict_line(outcome, details);
  for (const ReviewReason& reason : outcome.review) text += "\n" + reason.detail;
  SMITH_TRY(recorder_.record(event::ResultChanged{std::move(outcome), details, found}));
  return event::CheckFinished{found, std::move(text), true};
}

agent::Judgement Session::standing_result() {
  const std::string& patch = recorder_.saved_patch();
  if (const agent::Judgement* known = state().judgement_of(patch)) return *known;
  environment_->task().forget_answers();
  agent::Judgement result{.outcome = {.solution = patch}, .details = environment_->task().details()};
  if (!patch.empty() && !state().check_command().empty())
    result.outcome = unchecked_outcome(patch, "the check has not run on the changes as they are now");
  return result;
}

Result<> Session::refresh_result() {
  if (!state().finished) return {};
  agent::Judgement result = standing_result();
  if (!saved_files_.empty()) result.details["files"] = schema::write(saved_files_);
  SMITH_TRY(recorder_.record(event::ResultChanged{std::move(result.outcome), std::move(result.details), result.check}));
  return rewrite_reports();
}

Result<> Session::rewrite_reports() {
  if (state().finished) SMITH_TRY(recorder_.write_reports());
  return {};
}

}  // namespace smith::session
