#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>

#include "agent/state/session_state.h"
#include "frontends/acp/diffs.h"
#include "frontends/conversation/event_notice.h"
#include "frontends/conversation/markdown_stream.h"

namespace smith::acp {

/// Turns a conversation's events into the updates that a client shows. One thread uses it.
class Transcript {
 public:
  using Sender = std::function<void(Json update)>;

  Transcript(fs::path run_folder, Sender send) : run_folder_(std::move(run_folder)), send_(std::move(send)) {}

  void show(const Event& event, const agent::SessionState& state);
  /// The same for a conversation that is loaded, where the client lacks the user's own messages too.
  void show_past(const Event& event, const agent::SessionState& state);
  /// The client has shown a message of the user's, which ends ours.
  void note_input() { is_in_message_ = false; }
  void stream_text(std::string_view text);
  void stream_reasoning(std::string_view text);
  /// Gives false for progress that belongs to no tool call.
  bool show_notice(const conversation::Notice& notice);
  /// Ends what a killed process left open.
  void end_open_calls();

 private:
  /// The reply that is arriving.
  struct Reply {
    bool is_hidden = false;  ///< It is a summary of the history.
    bool has_reasoning = false;
    conversation::MarkdownStream text;  ///< Code that will run is left to its tool call.
    size_t shown_bytes = 0;
  };

  /// A tool call that is in progress.
  struct Call {
    std::string id;
    std::string code;
    std::string patch_file;  ///< As it began.
    int tools = 0;
    Json locations = Json::array();
    std::deque<std::string> progress;
  };

  void on(const event::RequestSent& sent);
  void on(const event::ReplyReceived& reply);
  void on(const event::RequestFailed& failed);
  void on(const event::CodeStarted& started);
  void on(const event::ToolCalled& called);
  void on(const event::CodeFinished& finished);
  void on(const event::CodeCut& cut);
  void on(const event::CheckStarted& started);
  void on(const event::CheckFinished& finished);
  void on(const event::CallFinished& finished) { explain_check(finished.verdict); }
  void on(const event::StepFinished& finished) { explain_check(finished.verdict); }
  void on(const event::ApprovalAsked& asked);
  void on(const event::ApprovalAnswered& answered);
  void on(const event::RunFinished& finished);

  /// `text` begins with what has been shown of the reply.
  void show_reply(std::string_view text);
  void send_chunk(std::string_view kind, std::string_view markdown);
  /// In a paragraph of its own.
  void say(const std::string& markdown);
  void send_update(Json update);
  Call begin_call(const std::string& title, std::string_view kind, Json more);
  void update_call(const std::string& id, const Json& changes);
  void explain_check(const std::optional<Verdict>& verdict);
  void end_step(bool has_completed, std::string_view output, const std::vector<item::ImageFile>& images);
  [[nodiscard]] Json image_blocks(const std::vector<item::ImageFile>& images) const;

  fs::path run_folder_;
  Sender send_;
  const agent::SessionState* state_ = nullptr;  ///< While an event is being shown.
  Reply reply_;
  std::optional<Call> step_;
  std::optional<Call> check_;
  std::string failed_check_;  ///< Its tool call, until the verdict says why it failed.
  std::string question_;      ///< The tool call of the one that is open.
  int64_t calls_ = 0;
  bool is_in_message_ = false;  ///< A client adds the next chunk to the last.
};

/// The project of a conversation. Empty if it has none.
fs::path project_of(const agent::SessionState& state);

/// The tool call that stands for a question, with no `sessionUpdate`.
Json call_of_question(const event::ApprovalAsked& asked);

/// Nothing before the first reply.
std::optional<Json> usage_update(const agent::SessionState& state);

}  // namespace smith::acp
