#include "frontends/chat/follower.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "frontends/conversation/commands.h"

namespace smith::chat {
namespace {

constexpr const char* kKeysHelp =
    "Ctrl-J  A new line; Enter sends, and steers a turn that is running\n"
    "Esc     Stop the step, and undo it\n"
    "Ctrl-O  Show the latest turn's code and output in full\n"
    "Ctrl-R  Search the history for what you have typed\n"
    "Ctrl-C  Clear the input, or else stop the step; twice to leave";

}  // namespace

Follower::Follower(const Terminal& terminal, std::string model) : terminal_(terminal) {
  status_.model = model.empty() ? "local" : std::move(model);
  transcript_.set_columns(terminal.columns());
}

std::unique_lock<std::mutex> Follower::change() {
  std::unique_lock lock(mutex_);
  terminal_.wake();
  return lock;
}

Follower::View Follower::take_view(size_t columns) {
  const std::scoped_lock lock(mutex_);
  transcript_.set_columns(columns);
  View view{.lines = transcript_.take_lines(),
            .in_progress = transcript_.rows_in_progress(),
            .activity = transcript_.activity(),
            .waiting_input = {waiting_.begin(), waiting_.end()},
            .dropped_input = std::exchange(dropped_, {}),
            .question = question_,
            .status = status_,
            .rings_bell = std::exchange(rings_bell_, false)};
  if (work_began_) view.seconds_at_work = static_cast<int64_t>(seconds_since(*work_began_));
  return view;
}

void Follower::note_input(std::string text) {
  const std::scoped_lock lock(mutex_);
  ++inputs_;
  waiting_.push_back(std::move(text));
  if (!work_began_) work_began_ = Clock::now();
}

void Follower::note_answer() {
  const std::scoped_lock lock(mutex_);
  question_.reset();
}

void Follower::note_interruption() {
  const std::scoped_lock lock(mutex_);
  // The conversation drops them at once, but can only say so when it has opened.
  if (!status_.is_open) end_work();
}

void Follower::end_work() {
  work_began_.reset();
  for (const std::string& text : std::exchange(waiting_, {})) dropped_ += (dropped_.empty() ? "" : "\n") + text;
}

void Follower::show_whole_turn() {
  const std::scoped_lock lock(mutex_);
  transcript_.add_whole_turn();
}

ChatEnding Follower::wait_for_ending() {
  ignore(Deadline().wait(closed_.fd(), POLLIN));
  const std::scoped_lock lock(mutex_);
  return ending_;
}

void Follower::on_opened(const fs::path& folder) {
  const auto lock = change();
  ending_.folder = folder;
  transcript_.set_folder(folder);
}

void Follower::on_past_event(const Event& event, const agent::SessionState& state) {
  const auto lock = change();
  if (const auto* message = std::get_if<event::UserMessage>(&event)) transcript_.add_message(message->text);
  if (const auto* posed = std::get_if<event::ProblemPosed>(&event); posed != nullptr && !state.started.is_conversation)
    transcript_.add_message(state.first_message);
  transcript_.add_event(event, state);
}

void Follower::on_input(const conversation::Input& input) {
  const auto lock = change();
  const auto taken = std::ranges::find(waiting_, input.text);
  if (taken != waiting_.end()) waiting_.erase(taken);
  status_.is_open = true;
  // A dumb terminal has echoed it as it was typed.
  if (!terminal_.is_dumb()) transcript_.add_message(input.text);
}

void Follower::on_event(const Event& event, const agent::SessionState& state) {
  const auto lock = change();
  transcript_.add_event(event, state);
  status_.update(state);
  if (const auto* asked = std::get_if<event::ApprovalAsked>(&event)) {
    question_ = *asked;
    rings_bell_ = true;
  }
  if (std::holds_alternative<event::ApprovalAnswered>(event)) question_.reset();
}

void Follower::on_text(std::string_view text) {
  const auto lock = change();
  transcript_.add_reply_text(text);
}

void Follower::on_notice(const conversation::Notice& notice) {
  const auto lock = change();
  transcript_.add_notice(notice);
  if (notice.text == conversation::help_text()) transcript_.add_notice({.text = kKeysHelp});
}

void Follower::on_download(std::string_view name, uint64_t done, uint64_t total) {
  const auto lock = change();
  const bool is_done = done >= total;
  status_.download = is_done ? "" : fmt::format("{}% of {}", done * 100 / total, format_bytes(total));
  transcript_.set_activity(is_done ? "" : fmt::format("Downloading {}", name));
}

void Follower::on_turn_end(const session::TurnResult& result, const agent::SessionState& /*state*/) {
  const auto lock = change();
  if (!result.report) transcript_.add_notice({conversation::Notice::Kind::error, result.report.error().message});
  has_turn_ended_ = result.outcome.stop_reason != StopReason::interrupted;
}

void Follower::on_idle(const agent::SessionState& state, int64_t inputs) {
  const auto lock = change();
  transcript_.finish();
  transcript_.set_activity("");
  status_.update(state);
  status_.is_open = true;
  if (inputs < inputs_) return;
  end_work();
  rings_bell_ = std::exchange(has_turn_ended_, false);
}

void Follower::on_closed(const Result<>& ending) {
  const auto lock = change();
  transcript_.finish();
  ending_.result = ending;
  closed_.request();
  terminal_.wake();
}

}  // namespace smith::chat
