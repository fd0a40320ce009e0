#include "session/session.h"

#include <algorithm>

#include "agent/loop/step.h"
#include "session/stored_run.h"

namespace smith::session {
namespace {

constexpr Seconds kLastPatchTime{5};

Result<> check_same_task(const event::RunStarted& started, const TaskInfo& info, const fs::path& folder) {
  // A goal is named after its repository's folder, and --repo may name a copy of that.
  const bool same_id = started.task_id == info.id || info.benchmark == "goal";
  if (same_id && started.benchmark == info.benchmark) return {};
  return fail(Cause::input, "{} holds a run of another task, {} ({})", folder.string(), started.task_id,
              started.benchmark);
}

}  // namespace

Session::Session(Task task, Result<sandbox::Setup> setup, SessionOptions options, Recorder recorder, Deadline until)
    : task_(std::move(task)),
      setup_(std::move(setup)),
      options_(std::move(options)),
      recorder_(std::move(recorder)),
      approvals_(recorder_, ProjectGrants(string_member(task_.info.definition, "repository")),
                 options_.can_ask ? std::optional(clock_) : std::nullopt),
      until_(options_.can_ask ? until.by(clock_) : std::move(until)) {
  deadline_ = until_.or_when(interruption_);
}

Result<std::unique_ptr<Session>> Session::open(Task task, Result<sandbox::Setup> setup, SessionOptions options,
                                               Observer& observer, Deadline until) {
  if (!setup && setup.error().cause == Cause::input) return fail(setup.error());
  Recorder recorder = SMITH_TRY(Recorder::open(options.destination, task.info.id, observer, options.resume));
  recorder.mask_with(journal::SecretMask(task.info.definition));
  if (options.resume) SMITH_TRY(recorder.read_journal());
  if (recorder.has_begun()) SMITH_TRY(check_same_task(recorder.state().started, task.info, recorder.folder()));

  std::unique_ptr<Session> session(
      new Session(std::move(task), std::move(setup), std::move(options), std::move(recorder), std::move(until)));
  session->saved_files_ = schema::read<std::vector<SavedFile>>(member(session->state().ending().details, "files"))
                              .value_or(std::vector<SavedFile>());
  if (const agent::SessionState& state = session->state();
      is_over(state, session->options_.limits, session->options_.settings))
    session->note_result(session->recorder_.write_reports(), *state.finished);
  return session;
}

void Session::submit(Operation operation) {
  const std::scoped_lock lock(mutex_);
  if (std::holds_alternative<operation::Interrupt>(operation)) {
    interruption_.request();
  } else if (const auto* answer = std::get_if<operation::AnswerApproval>(&operation)) {
    approvals_.answer(*answer);
  } else {
    waiting_.push_back(std::move(operation));
  }
}

std::optional<Operation> Session::next_operation() {
  const std::scoped_lock lock(mutex_);
  if (waiting_.empty()) return std::nullopt;
  Operation next = std::move(waiting_.front());
  waiting_.pop_front();
  interruption_ = Cancellation();
  deadline_ = until_.or_when(interruption_);
  return next;
}

Result<bool> Session::step() {
  std::optional<std::string> message;
  if (last_turn_) {
    std::optional<Operation> next = next_operation();
    if (!next) return false;
    if (auto* sent = std::get_if<operation::SendMessage>(&*next)) message = std::move(sent->text);
    const auto perform_any = [this](const auto& each) -> Result<> {
      if constexpr (requires { perform(each); }) return perform(each);
      return {};
    };
    SMITH_TRY(std::visit(perform_any, *next));
    if (!message) return true;
    last_turn_.reset();
  }

  std::optional<Outcome> outcome;
  if (!is_ready_) {
    outcome = SMITH_TRY(recorder_.has_begun() ? resume() : start());
  } else if (message) {
    start_clock();
  }
  if (!outcome && message) {
    if (const Result<> recorded = record_message(std::move(*message)); !recorded) outcome = ended_by(recorded.error());
  }
  if (!outcome) {
    const agent::Seams seams{*model_,   *interpreter_, environment_->task().verifier(),
                             recorder_, images_,       tactics_.prefills};
    outcome = agent::make_step(state(), seams, deadline_);
  }
  if (outcome) end_turn(std::move(*outcome));
  return true;
}

Result<> Session::record_message(std::string text) {
  // A step that was cut short is not taken up again, since the user may well want something else now.
  if (const agent::Step* cut = state().unfinished_step(); cut != nullptr && state().action) {
    const std::string note = "This step was cut short.";
    SMITH_TRY(recorder_.record(event::StepFinished{cut->number(), {}, {note}, agent::stacked(cut->output(), note)}));
  }
  return recorder_.record(event::UserMessage{std::move(text)});
}

void Session::end_turn(Outcome outcome) {
  if (is_ready_) {
    const Seconds spare((options_.limits.seconds - recorder_.clock()) * 0.75);
    const std::optional<std::string>& patch =
        interpreter_->last_patch(Deadline::after(std::min(spare, kLastPatchTime)));
    if (patch && !outcome.solved() && outcome.stop_reason != StopReason::no_change) outcome.solution = *patch;
    outcome = environment_->task().conclude(std::move(outcome));
  }
  event::RunFinished finished{std::move(outcome), recorder_.stop_clock(),
                              environment_ ? environment_->task().details() : Json::object()};
  save_files(finished);
  for (const Json& warning : member(finished.details, "warnings"))
    if (warning.is_string()) ignore(recorder_.record(event::Warning{warning.get<std::string>()}));
  Result<fs::path> report = recorder_.finish(finished);
  note_result(std::move(report), std::move(finished));
}

void Session::save_files(event::RunFinished& finished) {
  Result<SavedFiles> saved = is_ready_ ? save_left_files(environment_->python(), *setup_, saved_files_) : SavedFiles{};
  if (!saved) {
    // The files may be the whole result. A resumed run makes them again.
    if (Outcome& outcome = finished.outcome; outcome.solved())
      outcome = {
          .stop_reason = StopReason::sandbox_error, .solution = outcome.solution, .error = saved.error().message};
    saved = SavedFiles{.warnings = {saved.error().message}};
  }
  for (SavedFile& file : saved->files) {
    std::erase_if(saved_files_, [&](const SavedFile& old) { return old.path == file.path; });
    saved_files_.push_back(std::move(file));
  }
  if (!saved_files_.empty()) finished.details["files"] = schema::write(saved_files_);
  for (const std::string& warning : saved->warnings) finished.details["warnings"].push_back(warning);
}

void Session::note_result(Result<fs::path> report, event::RunFinished finished) {
  last_turn_ = {.outcome = std::move(finished.outcome),
                .seconds = finished.seconds,
                .steps = state().steps.empty() ? 0 : state().steps.back().number(),
                .usage = state().totals.usage(),
                .limits = state().started.limits,
                .folder = recorder_.folder(),
                .report = std::move(report),
                .patch = recorder_.patch_file(),
                .details = std::move(finished.details),
                .has_journal = recorder_.has_begun()};
}

Result<TurnResult> Session::finish_turn() {
  while (!last_turn_) SMITH_TRY(step());
  return *last_turn_;
}

}  // namespace smith::session
