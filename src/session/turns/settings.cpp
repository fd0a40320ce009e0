// What a user can change between turns.

#include "agent/loop/compact.h"
#include "base/first_few.h"
#include "base/text.h"
#include "session/session.h"

namespace smith::session {

Result<> Session::perform(const operation::Compact& /*compact*/) {
  SMITH_TRY(prepare());
  if (state().conversation.steps() == 0) return fail(Cause::input, "there is nothing to compact yet");
  const agent::Seams seams{*model_, *interpreter_, environment_->task().verifier(), recorder_, images_};
  Result<std::optional<agent::Stop>> stop;
  for (bool goes_on = true; goes_on;) {
    start_clock();
    stop = agent::summarise_all(state(), seams, deadline_);
    if (!stop) {
      const Outcome ended = *ended_by(stop.error());
      stop = agent::Stop{ended.stop_reason, *ended.error};
    }
    recorder_.stop_clock();
    goes_on = *stop && SMITH_TRY(offer_to_raise({.stop_reason = (*stop)->reason, .error = (*stop)->message}));
    recorder_.stop_clock();
  }
  SMITH_TRY(rewrite_reports());
  if (*stop) return fail(Cause::input, "the history stays as it is: {}", (*stop)->message);
  return {};
}

Result<> Session::perform(const operation::SetPlanMode& mode) {
  SMITH_TRY(prepare());
  return recorder_.record(event::SettingsChanged{.plan_mode = mode.is_on});
}

Result<> Session::perform(const operation::SetCheck& check) {
  SMITH_TRY(prepare());
  const std::string before = string_member(task_.info.definition, "check");
  const std::string command = trim(check.command).empty() ? before : valid_utf8(trim(check.command));
  if (const auto conflicts = SMITH_TRY(take_in_edits(UserTree::OnConflict::change_nothing)); !conflicts.empty())
    return fail(Cause::input, "the check cannot run until the conflict in {} is resolved", first_few(conflicts));
  SMITH_TRY(environment_->prepared().set_check(command));
  if (command.empty()) return fail(Cause::input, "there is no check yet. Name one, as in: /check pytest -q");
  recorder_.mask_secrets_of(command);
  environment_->tools().keep_results_in({folder(), recorder_.mask()});

  const Deadline deadline = deadline_.within(Seconds(options_.limits.seconds));
  SMITH_TRY(recorder_.record(event::CheckStarted{command}));
  const CheckState state_before = state().judgement_of(recorder_.saved_patch()) != nullptr
                                      ? state().judgement_of(recorder_.saved_patch())->check
                                      : CheckState::not_run;
  // A command that cannot start does not replace the check.
  if (const Result<> first = run_first_check(deadline); !first) {
    SMITH_TRY(environment_->prepared().set_check(before));
    SMITH_TRY(recorder_.record(event::CheckFinished{state_before}));
    return fail(first.error().cause, "the check stays as it was: {}", first.error().message);
  }
  if (command != before) {
    SMITH_TRY(recorder_.record(event::SettingsChanged{.check = command}));
    task_.info.definition["check"] = command;
  }
  const Result<event::CheckFinished> finished = [&]() -> Result<event::CheckFinished> {
    SMITH_TRY(ask_about_walls());
    while (needs_new_environment_) {
      SMITH_TRY(replace_environment());
      SMITH_TRY(run_first_check(deadline_.within(Seconds(options_.limits.seconds))));
      SMITH_TRY(ask_about_walls());
    }
    return check_changes(deadline_.within(Seconds(options_.limits.seconds)));
  }();
  if (is_ready_ && !recorder_.saved_patch().empty()) SMITH_TRY(refresh_result());
  SMITH_TRY(recorder_.record(finished.value_or(event::CheckFinished{CheckState::not_run})));
  if (!finished) return fail(finished.error());
  return {};
}

Result<> Session::perform(const operation::SetModel& model) {
  ChosenModel chosen = SMITH_TRY(model.open());
  const ModelInfo info = chosen.model->info();
  if (options_.limits.cost_usd && !info.price)
    return fail(Cause::input, "{} has no known price, so --max-cost could not be kept", info.name);
  model_ = std::move(chosen.model);
  sampling_ = std::move(chosen.sampling);
  options_.settings = model.settings;
  SMITH_TRY(prepare());
  SMITH_TRY(recorder_.record(event::SettingsChanged{
      .model = info.name, .settings = model.settings, .sampling = sampling_, .context_window = info.context_window}));
  return {};
}

}  // namespace smith::session
