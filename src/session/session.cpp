#include "session/session.h"

#include <algorithm>

#include "base/text.h"
#include "session/run_folder.h"
#include "session/stored_run.h"

namespace smith::session {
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
  Recorder recorder = SMITH_TRY(open_run_folder(task.info, options, observer));
  if (recorder.state().goes_on_in_attempts() && !recorder.state().finished) {
    return fail(Cause::input, "none of this run's attempts has been chosen yet. Finish it first: smith resume {}",
                as_shell_word(recorder.folder().string()));
  }

  std::unique_ptr<Session> session(
      new Session(std::move(task), std::move(setup), std::move(options), std::move(recorder), std::move(until)));
  session->saved_files_ = schema::read<std::vector<SavedFile>>(member(session->state().ending().details, "files"))
                              .value_or(std::vector<SavedFile>());
  const agent::SessionState& state = session->state();
  bool& is_conversation = session->options_.is_conversation;
  is_conversation = is_conversation || state.started.is_conversation;
  if (is_conversation ? state.finished.has_value()
                      : is_over(state, session->options_.limits, session->options_.settings))
    session->last_turn_ = result_of_turn(session->recorder_, session->recorder_.write_reports(), *state.finished);
  session->is_busy_ = session->is_in_turn_ = !is_conversation && !session->last_turn_;
  return session;
}

Session::~Session() {
  const bool has_no_goal = !recorder_.has_begun() || state().started.is_conversation;
  if (options_.is_conversation && has_no_goal && state().messages == 0 && state().steps.empty()) recorder_.discard();
}

void Session::submit(Operation operation) {
  const std::scoped_lock lock(mutex_);
  if (std::holds_alternative<operation::Interrupt>(operation)) {
    interruption_.request();
    if (!is_busy_ && !waiting_.empty()) interrupts_next_ = true;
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
  is_busy_ = true;
  interruption_ = Cancellation();
  if (std::exchange(interrupts_next_, false)) interruption_.request();
  deadline_ = until_.or_when(interruption_);
  return next;
}

std::optional<operation::SendMessage> Session::next_message() {
  const std::scoped_lock lock(mutex_);
  auto* message = waiting_.empty() ? nullptr : std::get_if<operation::SendMessage>(&waiting_.front());
  if (message == nullptr) return std::nullopt;
  std::optional next = std::move(*message);
  waiting_.pop_front();
  return next;
}

bool Session::has_waiting_operation() {
  const std::scoped_lock lock(mutex_);
  return !waiting_.empty();
}

Deadline Session::renewed_deadline() {
  const std::scoped_lock lock(mutex_);
  return until_.or_when(interruption_);
}

Result<bool> Session::step() {
  // A message for a stored run begins a turn, though the run's own may be unfinished.
  if (!is_ready_ && recorder_.has_begun() && has_waiting_operation()) is_in_turn_ = false;
  Result<> done;
  if (!is_in_turn_) {
    const std::optional<Operation> next = next_operation();
    if (!next) return false;
    const auto perform_any = [this](const auto& each) -> Result<> {
      if constexpr (requires { perform(each); }) return perform(each);
      return {};
    };
    done = std::visit(perform_any, *next);
  }
  if (done && is_in_turn_) done = advance_turn();
  const std::scoped_lock lock(mutex_);
  is_busy_ = is_in_turn_;
  if (!done) return fail(done.error());
  return true;
}

Result<> Session::advance_turn() {
  std::optional<Outcome> outcome;
  if (!is_ready_) outcome = SMITH_TRY(recorder_.has_begun() ? resume() : start());
  if (!outcome) outcome = step_of_turn();
  if (!outcome) return {};
  end_turn(std::move(*outcome));
  return offer_plan();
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
  for (const std::string& warning : saved->warnings) {
    finished.details["warnings"].push_back(warning);
    warn_once(warning);
  }
}

Result<TurnResult> Session::finish_turn() {
  while (SMITH_TRY(step())) continue;
  if (!last_turn_) return fail(Cause::input, "no turn has begun: send a message");
  return *last_turn_;
}

}  // namespace smith::session
