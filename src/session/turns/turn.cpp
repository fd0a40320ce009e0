// How a turn begins, takes in what the user says meanwhile, and ends.

#include <algorithm>

#include "agent/loop/step.h"
#include "base/text.h"
#include "session/run_folder.h"
#include "session/session.h"
#include "session/stored_run.h"
#include "session/turns/named_files.h"
#include "session/turns/turn_end.h"

namespace smith::session {
namespace {

constexpr Seconds kLastPatchTime{5};
/// For reading a large tree's files as a turn ends. Only the first turn usually has any to read.
constexpr Seconds kStampTime{1};

/// Passes each step to a function.
class ReviewBy : public Verifier {
 public:
  using Function = std::function<Result<std::optional<Verdict>>(const std::string&, const Execution&, const Deadline&)>;
  explicit ReviewBy(Function function) : function_(std::move(function)) {}

  Result<std::optional<Verdict>> review(const std::string& code, const Execution& execution,
                                        const Deadline& deadline) override {
    return function_(code, execution, deadline);
  }
  void reset() override {}

 private:
  Function function_;
};

}  // namespace

Result<> Session::perform(const operation::SendMessage& message) {
  if (trim(message.text).empty() && message.images.empty()) return fail(Cause::input, "the message is empty");
  std::optional<Outcome> outcome;
  if (options_.is_conversation) {
    SMITH_TRY(prepare());
  } else if (!is_ready_) {
    is_follow_up_ = true;
    outcome = SMITH_TRY(recorder_.has_begun() ? resume() : start());
  }
  if (!outcome) SMITH_TRY(begin_turn(message));
  is_in_turn_ = true;
  last_turn_.reset();
  if (outcome) end_turn(std::move(*outcome));
  return {};
}

Result<> Session::begin_turn(const operation::SendMessage& message) {
  // None of this counts against the budget, and an interruption waits until the message is in the journal.
  recorder_.stop_clock();
  const Deadline of_turn = renewed_deadline();
  deadline_ = until_;
  // The user may well want something else now than the rest of a step that was cut short.
  SMITH_TRY(close_cut_step("This step was cut short."));
  SMITH_TRY(take_in_edits());
  if (!options_.is_conversation) SMITH_TRY(run_first_check(of_turn.within(Seconds(options_.limits.seconds))));
  keep_turn_start();
  environment_->task().forget_answers();
  environment_->tools().forget_refusals();
  turn_ = {.start_patch = recorder_.saved_patch()};
  SMITH_TRY(record_message(message, false));
  recorder_.remove_reports();
  deadline_ = of_turn;
  start_clock();
  return {};
}

Result<> Session::record_message(const operation::SendMessage& message, bool steers) {
  event::UserMessage said{.text = valid_utf8(message.text), .steers = steers};
  NamedFiles named = read_named_files(message.files, environment_->unjournalled_tools(), deadline_);
  for (std::string& warning : named.warnings) SMITH_TRY(recorder_.record(event::Warning{std::move(warning)}));
  said.named_files = std::move(named.text);
  named.images.insert(named.images.begin(), message.images.begin(), message.images.end());
  for (const Image& image : named.images) {
    Result<item::ImageFile> saved = images_.save(image);
    if (saved) said.images.push_back(std::move(*saved));
    if (!saved) SMITH_TRY(recorder_.record(event::Warning{"an image was left out: " + saved.error().message}));
  }
  if (trim(said.text).empty() && said.images.empty()) return fail(Cause::input, "the message is empty");
  return recorder_.record(said);
}

Result<> Session::take_steering() {
  // A reply must be followed by its results, and a turn that has its outcome would not read the message.
  if (state().action || state().outcome || deadline_.cancelled()) return {};
  while (const std::optional<operation::SendMessage> message = next_message()) {
    Result<> recorded = record_message(*message, true);
    if (!recorded && recorded.error().cause != Cause::input) return recorded;
  }
  return {};
}

std::optional<Outcome> Session::step_of_turn() {
  if (const Result<> taken = take_steering(); !taken) return ended_by(taken.error());
  ReviewBy in_conversation(std::bind_front(&Session::review_in_conversation, this));
  Verifier& verifier = options_.is_conversation ? in_conversation : environment_->task().verifier();
  std::optional<Outcome> outcome =
      agent::make_step(state(), {*model_, *interpreter_, verifier, recorder_, images_, tactics_.prefills}, deadline_);
  if (!options_.is_conversation) return outcome;
  // The model's own run of the check may have hit one.
  if (const Result<> asked = outcome ? Result<>() : ask_about_walls(); !asked) return ended_by(asked.error());
  if (needs_new_environment_) {
    if (const Result<> replaced = replace_environment(); !replaced) return ended_by(replaced.error());
    start_clock();
    return std::nullopt;
  }
  if (!outcome) return outcome;

  const bool is_interrupted = outcome->stop_reason == StopReason::interrupted;
  const Result<> closed = close_cut_step(
      is_interrupted ? "The user interrupted this step."
                     : fmt::format("This step was cut short: {}.", outcome->error.value_or("the turn ended")));
  const Result<bool> is_raised = closed ? offer_to_raise(*outcome) : fail(closed.error());
  if (!is_raised) return ended_by(is_raised.error());
  return *is_raised ? std::nullopt : outcome;
}

Result<> Session::close_cut_step(const std::string& why) {
  if (state().unfinished_step() == nullptr || !state().action) return {};
  const std::string undone = SMITH_TRY(undo_step());
  const std::string note(trim(why + " " + undone));
  environment_->tools().reuse({});
  const agent::Step& cut = *state().unfinished_step();
  return recorder_.record(event::StepFinished{cut.number(), {}, {note}, agent::stacked(cut.output(), note)});
}

Result<bool> Session::offer_to_raise(const Outcome& outcome) {
  const std::optional<agent::Raise> raise = agent::raise_for(outcome.stop_reason, options_.limits);
  if (!raise || (outcome.stop_reason == StopReason::cost && !model_->info().price)) return false;
  recorder_.stop_clock();
  deadline_ = renewed_deadline();
  const ApprovalRequest request{
      .kind = ApprovalRequest::Kind::budget, .question = raise->question, .detail = outcome.error.value_or("")};
  if (!SMITH_TRY(approvals_.ask(request, deadline_))) return false;
  SMITH_TRY(recorder_.record(event::SettingsChanged{.limits = raise->limits}));
  options_.limits = raise->limits;
  // How long a check may take was a share of the time that was left.
  if (outcome.stop_reason == StopReason::time && !state().check_command().empty())
    SMITH_TRY(environment_->prepared().set_check(string_member(task_.info.definition, "check")));
  start_clock();
  return true;
}

void Session::end_turn(Outcome outcome) {
  if (is_ready_ && state().current_turn.is_plan) {
    const Result<> dropped = drop_turn_changes();
    if (!dropped) outcome = {.stop_reason = StopReason::sandbox_error, .error = dropped.error().message};
  }
  const Verdict* verdict = closing_verdict(state());
  if (is_ready_) {
    const Seconds spare((options_.limits.seconds - recorder_.clock()) * 0.75);
    const std::optional<std::string>& patch = interpreter_->last_patch(
        Deadline::after(options_.is_conversation ? kLastPatchTime : std::min(spare, kLastPatchTime)));
    if (patch && !outcome.solved() && outcome.stop_reason != StopReason::no_change) outcome.solution = *patch;
    outcome = environment_->task().conclude(std::move(outcome));
  }
  event::RunFinished finished{std::move(outcome), recorder_.stop_clock(),
                              environment_ ? environment_->task().details() : Json::object()};
  // In a conversation, what is still true of the changes is not said again at each turn.
  for (const Json& warning : member(finished.details, "warnings")) warn_once(warning);
  if (is_ready_ && options_.is_conversation) {
    finished.turn = describe_turn(state(), finished, files_that_differ(turn_.start_patch, recorder_.saved_patch()));
    const bool is_about_changes = verdict != nullptr ? !verdict->is_reply : !finished.turn->files.empty();
    if (!is_about_changes && !recorder_.saved_patch().empty()) {
      agent::Judgement standing = standing_result();
      finished.standing = std::move(standing.outcome);
      finished.details = std::move(standing.details);
    }
  }
  if (UserTree* tree = is_ready_ ? environment_->user_tree() : nullptr)
    ignore(tree->complete_stamps(deadline_.within(kStampTime)));
  save_files(finished);
  Result<fs::path> report = recorder_.finish(finished);
  last_turn_ = result_of_turn(recorder_, std::move(report), std::move(finished));
  is_in_turn_ = false;
}

void Session::warn_once(const Json& warning) {
  if (warning.is_string() && (told_warnings_.insert(warning.get<std::string>()).second || !options_.is_conversation))
    ignore(recorder_.record(event::Warning{warning.get<std::string>()}));
}

Result<> Session::offer_plan() {
  if (!state().current_turn.is_plan || !last_turn_->outcome.solved() || has_waiting_operation()) return {};
  deadline_ = renewed_deadline();
  const Result<bool> is_accepted =
      approvals_.ask({.kind = ApprovalRequest::Kind::plan, .question = "Accept this plan and start?"}, deadline_);
  if (!is_accepted && is_accepted.error().cause != Cause::cancelled) return fail(is_accepted.error());
  if (!is_accepted.value_or(false)) return {};
  SMITH_TRY(recorder_.record(event::SettingsChanged{.plan_mode = false}));
  const std::scoped_lock lock(mutex_);
  waiting_.emplace_front(operation::SendMessage{"I accept the plan. Carry it out."});
  return {};
}

Result<> Session::end_killed_turn() {
  if (state().finished || (state().messages == 0 && state().steps.empty())) return rewrite_reports();
  turn_ = {.start_patch = SMITH_TRY(read_saved_patch(folder(), state().current_turn.patch_file))};
  SMITH_TRY(close_cut_step("This step was cut short, because smith was stopped."));
  end_turn(state().outcome.value_or(Outcome{.stop_reason = StopReason::interrupted, .error = "interrupted"}));
  return {};
}

}  // namespace smith::session
