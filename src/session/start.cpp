// How a session gets ready for its first step: as a new run, or by taking up one from its journal.

#include <algorithm>
#include <future>

#include "agent/loop/step.h"
#include "base/text.h"
#include "session/rebuild.h"
#include "session/run_folder.h"
#include "session/sandbox_notes.h"
#include "session/session.h"
#include "session/stored_run.h"

namespace smith::session {
namespace {

constexpr Seconds kInterpreterStartTime{120};

bool is_raised(const Limits& now, const Limits& before) {
  return now.steps > before.steps || now.input_tokens > before.input_tokens ||
         now.output_tokens > before.output_tokens || now.seconds > before.seconds ||
         (before.cost_usd && now.cost_usd > before.cost_usd);
}

}  // namespace

std::optional<Outcome> Session::ended_by(const Error& error) const {
  return agent::outcome_of(error, options_.limits, deadline_);
}

void Session::start_clock() {
  const Seconds left = agent::working_time(options_.limits.seconds) - Seconds(recorder_.clock());
  recorder_.start_clock(until_);
  deadline_ = deadline_.within(std::max(left, Seconds(0)));
}

Result<> Session::open_environment() {
  if (!setup_) return fail(setup_.error());
  if (!model_) {
    ChosenModel chosen = SMITH_TRY(options_.open_model());
    model_ = std::move(chosen.model);
    sampling_ = std::move(chosen.sampling);
  }

  const GrantList granted = [this](ApprovalRequest::Kind kind) { return approvals_.granted(kind); };
  std::shared_ptr<PreparedTask> prepared = SMITH_TRY(prepare_with_grants(task_, granted, *setup_, deadline_));
  // The user may have changed it since the task was made.
  if (const std::string check = string_member(task_.info.definition, "check");
      options_.is_conversation && !check.empty())
    SMITH_TRY(prepared->set_check(check));
  environment_ = SMITH_TRY(Environment::open(std::move(prepared), *setup_, options_.servers, disk_, deadline_));
  environment_->task_approver().user = &approvals_;
  environment_->task_approver().granted = granted;
  environment_->tools().keep_results_in({recorder_.folder(), recorder_.mask()});
  environment_->use_run_folder(folder(), options_.is_conversation || is_follow_up_);
  if (options_.is_conversation) environment_->enable_checkpoints(deadline_);
  if (options_.is_conversation) environment_->tools().ask_before_outside_tools(approvals_);
  turn_starts_.clear();
  interpreter_.emplace(*environment_, recorder_, disk_);
  if (options_.walls) walls_ = *options_.walls;
  if (!options_.walls) walls_ = SMITH_TRY(environment_->python().start(deadline_.within(kInterpreterStartTime)));
  return {};
}

Result<> Session::warn_of_environment() {
  for (const std::string& warning : environment_->warnings()) SMITH_TRY(recorder_.record(event::Warning{warning}));
  if (options_.walls) return {};
  for (const std::string& warning : sandbox::warnings_about(walls_))
    SMITH_TRY(recorder_.record(event::Warning{warning}));
  return {};
}

Result<> Session::prepare() {
  if (is_ready_) return {};
  // An interruption is meant for the message that waits, and not for this.
  const Deadline of_operation = std::exchange(deadline_, until_);
  const Result<std::optional<Outcome>> ended = options_.resume && recorder_.has_begun() ? resume() : start();
  recorder_.stop_clock();
  deadline_ = until_;
  Result<> ready = ended ? Result<>() : fail(ended.error());
  if (ended && *ended)
    ready = fail(until_.cancelled() ? Cause::cancelled : Cause::system, "{}", (*ended)->error.value_or(""));
  if (ready && options_.is_conversation) ready = end_killed_turn();
  // What is shown of a resumed conversation must be true of the tree as it is. The next turn reports any failure.
  if (ready && state().finished) ignore(take_in_edits(UserTree::OnConflict::change_nothing));
  deadline_ = of_operation;
  return ready;
}

Result<std::optional<Outcome>> Session::start() {
  const Result<> begun =
      recorder_.has_begun() ? Result<>() : recorder_.record(start_of_run(task_.info, setup_, options_));
  const Result<> opened = begun ? open_environment() : begun;
  if (!opened && opened.error().cause != Cause::input) {
    std::optional<Outcome> outcome = ended_by(opened.error());
    if (begun && setup_ && !model_ && !deadline_.cancelled()) outcome->stop_reason = StopReason::model_error;
    return outcome;
  }
  Result<std::optional<Outcome>> posed = opened ? pose() : fail(opened.error());
  if (!posed && !options_.is_conversation) recorder_.discard();
  return posed;
}

Result<std::optional<Outcome>> Session::pose() {
  const Result<> posed = [&]() -> Result<> {
    SMITH_TRY(warn_of_environment());
    const std::string missing = missing_imports_warning(environment_->python(), *setup_, deadline_);
    if (!missing.empty()) SMITH_TRY(recorder_.record(event::Warning{missing}));
    // The tree's fingerprint is taken while the check runs for the first time.
    std::future<Result<std::string>> reading =
        std::async(std::launch::async | std::launch::deferred,
                   [&task = environment_->task(), deadline = deadline_] { return task.base(deadline); });
    if (!options_.is_conversation) start_clock();
    const Problem problem = SMITH_TRY(environment_->pose(model_->info().actions, options_.is_conversation, deadline_,
                                                         string_member(state().started.settings, "system_prompt")));
    SMITH_TRY(environment_->prepared().check_solvable());
    std::string base = SMITH_TRY(reading.get());
    tactics_ = problem.tactics;
    event::ProblemPosed event{problem.system_prompt, problem.statement, tactics_.fresh_starts, sampling_,
                              schema::write(walls_), std::move(base),   model_->info().actions};
    ShownFiles shown = SMITH_TRY(save_pictures_among(setup_->files, images_));
    for (std::string& warning : shown.warnings) SMITH_TRY(recorder_.record(event::Warning{std::move(warning)}));
    event.images = std::move(shown.images);
    event.model = model_->info().name;
    event.context_window = model_->info().context_window;
    SMITH_TRY(recorder_.record(event));
    // What the set-up changed is no work of the first turn's.
    return options_.is_conversation ? interpreter_->save(deadline_) : Result<>();
  }();
  is_ready_ = posed.has_value();
  if (posed) return std::nullopt;
  if (posed.error().cause == Cause::input) return fail(posed.error());
  return ended_by(posed.error());
}

// Nothing is recorded until all is as it was, and none of that counts against the budget.
Result<std::optional<Outcome>> Session::resume() {
  SMITH_TRY(check_limits(state(), options_.limits));
  SMITH_TRY(open_environment());
  event::RunResumed resumed{options_.limits, setup_for_journal(setup_), options_.settings};
  resumed.is_conversation = options_.is_conversation;
  resumed.model = model_->info().name;
  resumed.context_window = model_->info().context_window;
  if (!state().is_posed) {
    SMITH_TRY(recorder_.resume(resumed));
    return pose();
  }

  SMITH_TRY(environment_->check_tools_of(state()));
  std::string news = SMITH_TRY(check_tree(recorder_.folder(), state(), *environment_, deadline_));
  if (!news.empty()) news += " The work goes on in the tree as it is now, with the run's changes on top. ";
  const Problem problem = SMITH_TRY(environment_->pose(state().posed.actions, options_.is_conversation,
                                                       deadline_.within(agent::working_time(options_.limits.seconds))));
  tactics_ = problem.tactics;
  // A session that has been running keeps only the first tool calls of each step.
  std::optional<StoredRun> stored;
  if (!state().keeps_all_tool_calls) stored = SMITH_TRY(StoredRun::read(folder()));
  const std::string unlike = SMITH_TRY(rebuild(stored ? stored->state : state(), *environment_, deadline_));
  if (!unlike.empty()) news += "The run was resumed, and its steps were run again to rebuild the variables. " + unlike;
  if (const agent::CodeRun* cut = state().steps.empty() ? nullptr : state().steps.back().unfinished_run())
    environment_->tools().reuse(cut->tools.size() >= cut->earlier_tools.size() ? cut->tools : cut->earlier_tools);

  const std::string doubt(trim(news));
  // The model may have been told to wind up.
  const bool has_more = !options_.is_conversation && is_raised(options_.limits, state().started.limits);
  resumed.note = trim(doubt + (has_more ? " The budget has been raised." : ""));
  resumed.sampling = sampling_;
  resumed.walls = schema::write(walls_);
  SMITH_TRY(recorder_.resume(resumed));

  // A journal that fails here fails again in the first step, which ends the turn.
  if (!doubt.empty()) ignore(recorder_.record(event::Warning{doubt}));
  if (member(sampling_, "actions") == "native" && state().conversation.actions() == Actions::text)
    ignore(
        recorder_.record(event::Warning{"--actions native is set aside: a run that has acted in text stays in text"}));
  ignore(warn_of_environment());
  if (const Result<> saved = interpreter_->save(deadline_); !saved) return ended_by(saved.error());
  is_ready_ = true;
  start_clock();
  return std::nullopt;
}

}  // namespace smith::session
