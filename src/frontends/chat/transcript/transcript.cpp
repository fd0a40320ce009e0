#include "frontends/chat/transcript/transcript.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "report/figures.h"

namespace smith::chat {
namespace {

using agent::SessionState;
using conversation::Notice;

constexpr std::string_view kLogLineStart = "  |";
constexpr size_t kLogLinesShown = 5;

/// Whether all its calls wrote files, and it printed no more than their results.
bool does_nothing_but_edit(const agent::CodeRun& run) {
  std::string own_output = run.output();
  for (const auto& [call, result] : run.tools) {
    const bool edits = call.name == "edit_file" || call.name == "write_file" || call.name == "move_file";
    if (!edits || !result || result->is_error) return false;
    if (!trim(result->text).empty()) own_output = replace_all(own_output, trim(result->text), "");
  }
  return !run.tools.empty() && std::ssize(run.tools) == run.tool_calls && trim(own_output).empty();
}

}  // namespace

void Transcript::add_block(const Lines& block) {
  if (block.empty()) return;
  follows_progress_ = false;
  lines_.emplace_back();
  append(lines_, block);
}

void Transcript::add_event(const Event& event, const SessionState& state) {
  log_.clear();
  std::visit(
      [&](const auto& each) {
        if constexpr (requires { this->take(each, state); }) this->take(each, state);
      },
      event);
  if (const std::optional<Notice> notice = conversation::notice_of(event)) {
    const bool warns = std::holds_alternative<event::Warning>(event);
    add_block(note_block(warns ? Line("! ", style::kWarning) : Line("• "), notice->text,
                         warns ? style::kWarning : Style{}, columns_));
  }
}

void Transcript::add_message(std::string_view text) { add_block(message_block(text, columns_)); }

void Transcript::add_notice(const Notice& notice) {
  switch (notice.kind) {
    case Notice::Kind::text:
      return add_block(listing_block(notice.text, columns_));
    case Notice::Kind::error:
      return add_block(note_block(Line("✗ ", style::kBad), notice.text, style::kBad, columns_));
    case Notice::Kind::diff:
      return add_block(edits_block(conversation::edits_between("", notice.text), columns_, Detail::whole));
    case Notice::Kind::progress:
      return add_progress(notice.text);
  }
}

void Transcript::add_progress(std::string_view text) {
  // A check indents its lines, and they are only of use while it runs. The verdict says what came of it.
  if (text.starts_with(kLogLineStart)) {
    if (std::exchange(log_ends_in_return_, text.ends_with('\r')) && !log_.empty()) log_.pop_back();
    log_.emplace_back(printable(trim(text.substr(kLogLineStart.size()))), style::kFaint);
    if (log_.size() > kLogLinesShown) log_.erase(log_.begin());
  } else if (text.starts_with("  ") || text.ends_with('\r')) {
    activity_ = trim(text);
    log_.clear();
  } else {
    if (!std::exchange(follows_progress_, true)) lines_.emplace_back();
    append(lines_, note_block(Line("  "), text, style::kFaint, columns_));
  }
}

void Transcript::take(const event::UserMessage& message, const SessionState& /*state*/) {
  if (!message.steers) turn_.clear();
}

void Transcript::take(const event::RequestSent& sent, const SessionState& state) {
  finish();
  activity_ = sent.for_summary ? "Summarising" : "Thinking";
  has_reply_text_ = has_printed_reply_ = false;
  if (!sent.for_summary) reply_.emplace(state.conversation.actions() == Actions::text);
}

void Transcript::add_reply_text(std::string_view text) {
  if (!reply_) return;
  has_reply_text_ = true;
  activity_ = "Writing";
  reply_->add(text);
  if (const std::string finished = reply_->take_finished(); !finished.empty()) add_reply_piece(finished);
}

void Transcript::add_reply_piece(std::string_view markdown) {
  const Lines block = reply_block(markdown, columns_, has_printed_reply_);
  has_printed_reply_ = has_printed_reply_ || !block.empty();
  add_block(block);
}

void Transcript::end_reply(bool its_code_runs) {
  if (reply_) add_reply_piece(its_code_runs ? reply_->rest_before_python() : reply_->rest());
  reply_.reset();
}

void Transcript::take(const event::ReplyReceived& /*reply*/, const SessionState& state) {
  if (!has_reply_text_) add_reply_text(state.steps.back().prose());
  end_reply(state.action && !state.action->code.empty());
  activity_.clear();
}

void Transcript::take(const event::RequestFailed& failed, const SessionState& /*state*/) {
  if (!has_reply_text_) add_reply_text(failed.text);
  end_reply(true);
  if (failed.advice != Advice::retry) return;
  add_block(note_block(Line("! ", style::kWarning), conversation::words_for_retry(failed), style::kWarning, columns_));
  activity_ = "Waiting to try again";
}

void Transcript::take(const event::CodeStarted& started, const SessionState& state) {
  finish();
  code_ = ShownCode{started.code};
  patch_before_code_ = state.patch_file;
  activity_.clear();
}

void Transcript::take(const event::ToolCalled& called, const SessionState& /*state*/) {
  activity_ = conversation::title_of_call(called);
}

void Transcript::take(const event::CodeFinished& finished, const SessionState& state) {
  if (!code_) return;
  const agent::CodeRun& run = state.steps.back().runs.back();
  code_->edits = conversation::edits_between(folder_, patch_before_code_, state.patch_file);
  code_->only_edits = !code_->edits.empty() && does_nothing_but_edit(run);
  end_code(finished.end == StepEnd::completed ? ShownCode::State::completed : ShownCode::State::failed, run.output());
}

void Transcript::take(const event::CodeCut& cut, const SessionState& /*state*/) {
  end_code(ShownCode::State::stopped, cut.output);
}

void Transcript::end_code(ShownCode::State state, std::string output) {
  if (!code_) return;
  code_->state = state;
  code_->output = std::move(output);
  add_block(code_block(*code_, columns_, Detail::brief));
  add_block(edits_block(code_->edits, columns_, Detail::brief));
  turn_.emplace_back(*std::exchange(code_, {}));
  activity_.clear();
}

void Transcript::add_refusal(const std::optional<Verdict>& verdict) {
  if (!verdict || verdict->ends_task()) return;
  add_block(note_block(Line("✗ ", style::kBad), verdict->feedback, {}, columns_, Detail::brief));
  turn_.emplace_back(Refusal{verdict->feedback});
}

void Transcript::take(const event::CallFinished& finished, const SessionState& /*state*/) {
  add_refusal(finished.verdict);
  has_shown_calls_ = true;
}

void Transcript::take(const event::StepFinished& finished, const SessionState& /*state*/) {
  if (!std::exchange(has_shown_calls_, false)) add_refusal(finished.verdict);
  activity_.clear();
}

void Transcript::take(const event::CheckStarted& started, const SessionState& /*state*/) {
  activity_ = "Checking: " + report::gist_of(started.command, 200);
}

void Transcript::take(const event::ApprovalAsked& asked, const SessionState& /*state*/) {
  Lines block = note_block(Line("? ", {Colour::yellow, true}), asked.request.question, style::kBold, columns_);
  append(block, note_block(Line("  "), asked.request.detail, {}, columns_));
  add_block(block);
}

void Transcript::take(const event::ApprovalAnswered& answered, const SessionState& /*state*/) {
  const Decision decision = answered.decision;
  lines_.push_back(Line("  └ ", style::kFaint)
                       .add(decision == Decision::no     ? "No"
                            : decision == Decision::once ? "Yes"
                                                         : "Always"));
}

void Transcript::take(const event::RunFinished& finished, const SessionState& state) {
  finish();
  activity_.clear();
  if (!finished.turn) {
    // The past of a conversation may begin with a turn of `smith run`.
    const Json& repository = member(finished.details, "repository");
    add_block(
        reply_block(repository.is_null() ? finished.outcome.solution : string_member(repository, "summary"), columns_));
    return;
  }
  if (!finished.turn->is_summary_streamed) add_block(reply_block(finished.turn->summary, columns_));
  const auto has_edits = [](const auto& each) {
    const auto* shown = std::get_if<ShownCode>(&each);
    return shown != nullptr && !shown->edits.empty();
  };
  if (state.current_turn.is_plan && std::ranges::any_of(turn_, has_edits))
    add_block(note_block(Line("• "), "This turn's edits are not kept, since it is a plan.", {}, columns_));
  Lines verdict = verdict_block(finished, columns_);
  if (!finished.turn->files.empty() && !std::exchange(has_told_of_apply_, true))
    append(verdict, note_block(Line("  "), "/apply writes this to your tree, and /undo takes it back.", style::kFaint,
                               columns_));
  add_block(verdict);
}

void Transcript::finish() {
  log_.clear();
  end_reply(true);
  end_code(ShownCode::State::stopped, "");
}

void Transcript::add_whole_turn() {
  if (turn_.empty() && !code_)
    add_block(note_block(Line("  "), "The latest turn ran no code.", style::kFaint, columns_));
  for (const auto& each : turn_) {
    if (const auto* shown = std::get_if<ShownCode>(&each)) {
      add_block(code_block(*shown, columns_, Detail::whole));
      add_block(edits_block(shown->edits, columns_, Detail::whole));
    } else {
      add_block(note_block(Line("✗ ", style::kBad), std::get<Refusal>(each).feedback, {}, columns_));
    }
  }
  if (code_) add_block(code_block(*code_, columns_, Detail::whole));
}

Lines Transcript::rows_in_progress() const {
  if (reply_) return reply_block(reply_->rest_before_python(), columns_, has_printed_reply_);
  Lines rows = code_ ? code_block(*code_, columns_, Detail::brief) : Lines();
  for (const Line& line : log_) rows.push_back(Line("  │ ", style::kFaint).add(line));
  return rows;
}

}  // namespace smith::chat
