#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "agent/state/session_state.h"
#include "frontends/chat/transcript/blocks.h"
#include "frontends/conversation/event_notice.h"
#include "frontends/conversation/markdown_stream.h"

namespace smith::chat {

/// Turns what happens in a conversation into lines to print, and keeps what is still in progress.
class Transcript {
 public:
  void set_columns(size_t columns) { columns_ = columns; }
  /// The run's folder, where its patches are.
  void set_folder(fs::path folder) { folder_ = std::move(folder); }

  /// It passes over a `UserMessage`: see `add_message`.
  void add_event(const Event& event, const agent::SessionState& state);
  void add_reply_text(std::string_view text);
  void add_message(std::string_view text);
  void add_notice(const conversation::Notice& notice);
  /// With a blank line before it.
  void add_block(const Lines& block);
  /// Prints the latest turn's code, output, edits and refusals again, with nothing left out.
  void add_whole_turn();
  /// Prints what is in progress, since no more of it will come.
  void finish();

  /// Removes and gives the lines that are ready.
  Lines take_lines() { return std::exchange(lines_, {}); }
  /// The paragraph that is arriving, or the code or check that is running.
  [[nodiscard]] Lines rows_in_progress() const;
  /// What is being waited for, such as "Reading calc.py". It may be empty.
  [[nodiscard]] const std::string& activity() const { return activity_; }
  void set_activity(std::string activity) { activity_ = std::move(activity); }

 private:
  struct Refusal {
    std::string feedback;
  };

  void take(const event::UserMessage& message, const agent::SessionState& state);
  void take(const event::RequestSent& sent, const agent::SessionState& state);
  void take(const event::ReplyReceived& reply, const agent::SessionState& state);
  void take(const event::RequestFailed& failed, const agent::SessionState& state);
  void take(const event::CodeStarted& started, const agent::SessionState& state);
  void take(const event::ToolCalled& called, const agent::SessionState& state);
  void take(const event::CodeFinished& finished, const agent::SessionState& state);
  void take(const event::CodeCut& cut, const agent::SessionState& state);
  void take(const event::CallFinished& finished, const agent::SessionState& state);
  void take(const event::StepFinished& finished, const agent::SessionState& state);
  void take(const event::CheckStarted& started, const agent::SessionState& state);
  void take(const event::ApprovalAsked& asked, const agent::SessionState& state);
  void take(const event::ApprovalAnswered& answered, const agent::SessionState& state);
  void take(const event::RunFinished& finished, const agent::SessionState& state);

  void add_progress(std::string_view text);
  void add_reply_piece(std::string_view markdown);
  void end_reply(bool its_code_runs);
  void end_code(ShownCode::State state, std::string output);
  void add_refusal(const std::optional<Verdict>& verdict);

  size_t columns_ = 79;
  fs::path folder_;
  Lines lines_;
  std::string activity_;
  bool follows_progress_ = false;
  Lines log_;  ///< The last lines of a check or a set-up that is running.
  bool log_ends_in_return_ = false;

  std::optional<conversation::MarkdownStream> reply_;
  bool has_reply_text_ = false;
  bool has_printed_reply_ = false;

  std::optional<ShownCode> code_;
  std::string patch_before_code_;
  bool has_shown_calls_ = false;

  std::vector<std::variant<ShownCode, Refusal>> turn_;  ///< For `add_whole_turn`.
  bool has_told_of_apply_ = false;
};

}  // namespace smith::chat
