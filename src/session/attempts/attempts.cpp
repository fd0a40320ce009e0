#include "session/attempts/attempts.h"

#include <algorithm>

#include "agent/loop/step.h"
#include "base/text.h"
#include "session/attempts/adopt.h"
#include "session/attempts/attempt_runner.h"
#include "session/attempts/choice.h"
#include "session/run_folder.h"
#include "session/stored_run.h"

namespace smith::session {
namespace {

/// This share of the time budget is kept for comparing the answers.
constexpr double kTimeForChoice = 0.1;

bool has_answer(const Outcome& outcome) { return outcome.solved() || outcome.stop_reason == StopReason::needs_review; }

/// What an attempt says of a ceiling is about its share, and the user set the whole.
std::string error_of_run(const Outcome& outcome, int64_t attempt, const Limits& limits) {
  if (const std::optional<agent::Raise> raise = agent::raise_for(outcome.stop_reason, limits))
    return fmt::format("the attempts' shared budget ran out ({})", raise->flag.substr(0, raise->flag.find(' ')));
  return fmt::format("attempt {}: {}", attempt, outcome.error.value_or(""));
}

class RunOfAttempts {
 public:
  RunOfAttempts(const Task& task, const Result<sandbox::Setup>& setup, const SessionOptions& options,
                AttemptOptions attempts, Recorder recorder, const Deadline& until)
      : task_(task),
        setup_(setup),
        options_(options),
        attempts_(std::move(attempts)),
        recorder_(std::move(recorder)),
        is_new_(!recorder_.has_begun()),
        until_(until),
        deadline_(until) {
    if (!is_new_) attempts_.count = state().started.attempt_count;
  }

  Result<TurnResult> run() && {
    saved_ = SMITH_TRY(report::read_attempts(recorder_.folder(), attempts_.count));
    saved_files_ =
        schema::read<std::vector<SavedFile>>(member(state().ending().details, "files")).value_or(saved_files_);
    const bool retries_all = state().finished && is_over(state(), state().started.limits, {});
    const Json first_settings = settings_of_new_attempts();
    if (!is_new_) SMITH_TRY(resume());
    Result<> worked = is_new_ ? start() : Result<>();
    if (worked) worked = recorder_.start_attempts({attempts_.at_once});
    std::optional<AttemptRunner> runner;
    if (worked && !attempts_.makes_no_steps) {
      runner.emplace(*setup_, options_, attempts_, first_settings, recorder_.folder(), saved_);
      const Seconds for_choice(options_.limits.seconds * kTimeForChoice);
      worked =
          runner->run_rounds(task_.info, prepared_, retries_all, deadline_.within(deadline_.remaining() - for_choice));
    }
    const bool is_bad_input = !worked && worked.error().cause == Cause::input;
    if (is_bad_input && is_new_ && std::ranges::all_of(saved_, [](auto& each) { return each.state.steps.empty(); })) {
      std::error_code ignored;
      fs::remove_all(recorder_.folder() / report::kAttemptsFolder, ignored);
      recorder_.discard();
      return fail(worked.error());
    }

    const auto break_tie = [&](const Task& question) { return runner->run_tie_break(question, deadline_); };
    const bool compares = runner && !is_bad_input && !until_.cancelled() && attempts_.before_choice();
    const Choice choice =
        choose_attempt(recorder_.folder(), saved_, compares ? prepared_.get() : nullptr, break_tie, deadline_);
    TurnResult result = finish(choice, worked);
    if (is_bad_input) return fail(worked.error());
    return result;
  }

 private:
  [[nodiscard]] const agent::SessionState& state() const { return recorder_.state(); }

  /// An evaluation goes on with the stored settings. If someone else made those, an attempt must not sign them.
  [[nodiscard]] Json settings_of_new_attempts() const {
    if (!options_.settings.is_null()) return options_.settings;
    const Json& stored = state().started.settings;
    return recorder_.trusts_grants() ? stored : Json{{"system_prompt", string_member(stored, "system_prompt")}};
  }

  Result<> prepare() {
    if (!setup_) return fail(setup_.error());
    if (const Result<ChosenModel> model = options_.open_model(); !model) {
      has_model_failed_ = true;
      return fail(model.error());
    }
    const Approvals approvals(recorder_, ProjectGrants(string_member(task_.info.definition, "repository")), {});
    prepared_ =
        SMITH_TRY(prepare_with_grants(task_, std::bind_front(&Approvals::granted, &approvals), *setup_, until_));
    return {};
  }

  void start_clock() {
    deadline_ = until_.within(agent::working_time(options_.limits.seconds) - Seconds(recorder_.clock()));
    recorder_.start_clock(until_);
  }

  Result<> start() {
    event::RunStarted started = start_of_run(task_.info, setup_, options_);
    started.attempt_count = attempts_.count;
    SMITH_TRY(recorder_.record(started));
    SMITH_TRY(prepare());
    start_clock();
    SMITH_TRY(prepared_->run_first_check(deadline_));
    return prepared_->check_solvable();
  }

  /// Nothing is recorded until the run can go on.
  Result<> resume() {
    const agent::SessionState whole = report::with_attempts(state(), saved_);
    if (state().choice && whole.totals.requests() < requests_in(*state().choice)) {
      return fail(Cause::input, "what the run has spent is unknown, since a journal in {} is missing or has lost lines",
                  (recorder_.folder() / report::kAttemptsFolder).string());
    }
    SMITH_TRY(check_limits(whole, options_.limits));
    const std::string check = string_member(member(options_.settings, "task"), "check");
    if (!check.empty() && recorder_.mask().text(check) != state().check_command() &&
        std::ranges::any_of(saved_, [](auto& each) { return each.state.ending().outcome.solved(); }))
      return fail(Cause::input,
                  "an attempt is solved, so another check would not be run on it. Add a message to go on");
    if (!attempts_.makes_no_steps) {
      SMITH_TRY(prepare());
      SMITH_TRY(prepared_->run_first_check(until_.within(agent::working_time(options_.limits.seconds))));
    }
    recorder_.set_clock(std::min(whole.seconds, options_.limits.seconds));
    SMITH_TRY(recorder_.resume({options_.limits, setup_for_journal(setup_), options_.settings}));
    start_clock();
    return {};
  }

  static int64_t requests_in(const event::AttemptChosen& choice) {
    int64_t requests = 0;
    for (const auto* records : {&choice.attempts, &choice.tie_breaks})
      for (const event::AttemptRecord& record : *records) requests += record.requests;
    return requests;
  }

  /// Why the run has no result, if it has none. `chosen` is how the chosen attempt ended, if it has.
  [[nodiscard]] std::optional<Outcome> breakdown(const Outcome* chosen, const Result<>& worked) const {
    const Outcome interrupted{.stop_reason = StopReason::interrupted, .error = "interrupted"};
    if (until_.cancelled() || attempts_.makes_no_steps) return interrupted;
    if (!worked && worked.error().cause == Cause::input) return interrupted;
    if (chosen != nullptr && has_answer(*chosen) && !attempts_.needs_all) return std::nullopt;
    if (!worked) {
      Outcome failed = agent::outcome_of(worked.error(), options_.limits, deadline_);
      if (has_model_failed_) failed.stop_reason = StopReason::model_error;
      return failed;
    }
    for (const report::SavedAttempt& attempt : saved_) {
      const Outcome& own = attempt.state.ending().outcome;
      if (is_failure(own.stop_reason) && (attempt.number != 0 || attempts_.needs_all))
        return Outcome{.stop_reason = own.stop_reason, .error = error_of_run(own, attempt.number, options_.limits)};
    }
    if (chosen != nullptr && chosen->stop_reason != StopReason::interrupted) return std::nullopt;
    Outcome late{.stop_reason = StopReason::time};
    late.error = error_of_run(late, 0, options_.limits);
    return late;
  }

  /// Records the choice, and gives the chosen attempt's files to the run and to the user.
  Result<> adopt(const Choice& choice, const report::SavedAttempt* chosen, Json& details) {
    event::AttemptChosen event = report::list_attempts(saved_);
    event.chosen = choice.attempt;
    event.reason = choice.reason;
    for (event::AttemptRecord& record : event.attempts) {
      if (choice.notes.contains(record.number)) record.note = choice.notes.at(record.number);
      if (record.number == choice.attempt) record.step_reports = {};
    }
    SMITH_TRY(recorder_.record(event));
    if (chosen == nullptr) return {};
    const fs::path folder = recorder_.folder() / chosen->folder;
    SMITH_TRY(adopt_attempt(folder, recorder_));
    for (const std::string& warning : chosen->state.warnings) SMITH_TRY(recorder_.record(event::Warning{warning}));

    details.erase("files");
    if (!setup_ || setup_->out_dir.empty()) return {};
    const SavedFiles copied = SMITH_TRY(copy_left_files(folder / kAttemptFilesFolder, *setup_, saved_files_));
    if (!copied.files.empty()) details["files"] = schema::write(copied.files);
    for (const std::string& warning : copied.warnings) SMITH_TRY(recorder_.record(event::Warning{warning}));
    return {};
  }

  TurnResult finish(const Choice& choice, const Result<>& worked) {
    // Copying the chosen attempt counts against no budget.
    event::RunFinished finished{.seconds = recorder_.stop_clock(), .details = Json::object()};
    const report::SavedAttempt* chosen =
        choice.attempt == 0 ? nullptr : &saved_[static_cast<size_t>(choice.attempt - 1)];
    const Outcome* own = chosen != nullptr && chosen->state.finished ? &chosen->state.finished->outcome : nullptr;
    if (own != nullptr && chosen->state.finished->details.is_object())
      finished.details = chosen->state.finished->details;
    std::optional<Outcome> broken = breakdown(own, worked);
    if (const Result<> adopted = adopt(choice, chosen, finished.details); !adopted)
      broken = {.stop_reason = StopReason::sandbox_error, .error = adopted.error().message};

    Outcome& outcome = finished.outcome = broken ? *broken : *own;
    outcome.solution = own != nullptr ? own->solution : "";
    if (const std::string& patch = recorder_.saved_patch();
        !patch.empty() && (own == nullptr || is_patch(own->solution)))
      outcome.solution = patch;
    if (!broken && !has_answer(outcome)) outcome.error = error_of_run(outcome, choice.attempt, options_.limits);
    Result<fs::path> report = recorder_.finish(finished);
    return result_of_turn(recorder_, std::move(report), std::move(finished));
  }

  const Task& task_;
  const Result<sandbox::Setup>& setup_;
  const SessionOptions& options_;
  AttemptOptions attempts_;
  Recorder recorder_;
  bool is_new_;
  const Deadline& until_;
  Deadline deadline_;  ///< With the time budget, once the clock runs.
  bool has_model_failed_ = false;
  std::shared_ptr<PreparedTask> prepared_;
  std::vector<report::SavedAttempt> saved_;
  std::vector<SavedFile> saved_files_;  ///< What an earlier choice has put in --out-dir.
};

}  // namespace

Result<> check_attempt_count(int64_t count, const Limits& limits) {
  if (count <= limits.steps) return {};
  return fail(Cause::input,
              "--attempts {}: the attempts share one budget, which has {}. Each needs one at least, so raise "
              "--max-steps",
              count, counted(limits.steps, "step"));
}

Result<TurnResult> run_attempts(const Task& task, const Result<sandbox::Setup>& setup, const SessionOptions& options,
                                const AttemptOptions& attempts, Observer& observer, const Deadline& until) {
  if (!setup && setup.error().cause == Cause::input) return fail(setup.error());
  SMITH_TRY(check_attempt_count(attempts.count, options.limits));
  Recorder recorder = SMITH_TRY(open_run_folder(task.info, options, observer));
  const agent::SessionState& state = recorder.state();
  if (std::error_code ignored;
      !recorder.has_begun() && fs::exists(recorder.folder() / report::kAttemptsFolder, ignored)) {
    recorder.discard();
    return fail(Cause::input, "{} already has a folder {}; choose another folder", recorder.folder().string(),
                report::kAttemptsFolder);
  }
  attempts.on_open();
  if (recorder.has_begun() && !state.goes_on_in_attempts())
    return fail(Cause::input, "the run in {} has no attempts that could go on", recorder.folder().string());
  if (!state.finished || !is_over(state, options.limits, options.settings))
    return RunOfAttempts(task, setup, options, attempts, std::move(recorder), until).run();

  // A run that is over makes no more events, so its last one is given again.
  if (options.destination.on_line)
    options.destination.on_line(journal::line_of(state.ending(), journal::timestamp(), state.seconds));
  Result<fs::path> report = recorder.write_reports();
  return result_of_turn(recorder, std::move(report), *state.finished);
}

}  // namespace smith::session
