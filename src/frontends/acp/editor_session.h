#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "frontends/acp/requests.h"
#include "frontends/acp/session_settings.h"
#include "frontends/acp/transcript.h"
#include "frontends/conversation/conversation.h"
#include "rpc/peer.h"

namespace smith::acp {

/// One conversation of a client's. Its public functions serve that session's requests, so one runs at a time. Each
/// waits until the conversation is idle again, and interrupts it if `deadline` comes first.
class EditorSession : private conversation::Listener {
 public:
  /// `id` is empty for a new conversation. `peer` must outlive it.
  EditorSession(rpc::Peer& peer, std::string id, SessionSettings settings, Progress log);
  ~EditorSession() override;

  /// A conversation that is loaded is shown to the client again. It closes when `until` is cancelled.
  Result<> open(conversation::Options options, const Deadline& until, const Deadline& deadline);
  /// Sends the slash commands, and the updates that had to wait until the client knew the session.
  void greet();
  Result<Json> prompt(conversation::Input input, const Deadline& deadline);
  Result<> set_option(const OptionParams& option, const Deadline& deadline);

  [[nodiscard]] std::string id() const;
  [[nodiscard]] SessionSettings options() const;

 private:
  /// What came of a request's input.
  struct Finished {
    std::optional<session::TurnResult> turn;  ///< The last that ended.
    std::string error;
    std::string patch;  ///< The changes to offer, if any. The next two go with it.
    std::string verdict;
    fs::path project;
  };

  // These run on the conversation's thread.
  void on_opened(const fs::path& folder) override;
  void on_past_event(const Event& event, const agent::SessionState& state) override;
  void on_event(const Event& event, const agent::SessionState& state) override;
  void on_input(const conversation::Input& /*input*/) override { transcript_->note_input(); }
  void on_text(std::string_view text) override { transcript_->stream_text(text); }
  void on_reasoning(std::string_view text) override { transcript_->stream_reasoning(text); }
  void on_notice(const conversation::Notice& notice) override;
  void on_download(std::string_view name, uint64_t done, uint64_t total) override { log_.download(name, done, total); }
  void on_turn_end(const session::TurnResult& result, const agent::SessionState& state) override;
  void on_idle(const agent::SessionState& state, int64_t inputs) override;
  void on_closed(const Result<>& ending) override;
  void follow_settings(const event::SettingsChanged& changed, const agent::SessionState& state);
  /// The usage and the title, if they are new.
  void send_figures(const agent::SessionState& state);
  void answer(const event::ApprovalAsked& asked);

  /// `start` gives the conversation one input.
  Result<Finished> run_input(const std::function<void()>& start, const Deadline& deadline);
  Result<> offer_patch(const Finished& finished, const Deadline& deadline);
  /// Anything but one of the `options` is a no.
  Decision ask_client(const Json& call, const Json& options, const Deadline& deadline);
  void send(Json update);

  rpc::Peer& peer_;
  Progress log_;
  fs::path folder_;
  std::optional<Transcript> transcript_;
  Json sent_usage_;
  bool has_sent_title_ = false;

  std::mutex sending_;  ///< Keeps the updates in order.
  std::optional<std::vector<Json>> held_updates_;

  mutable std::mutex mutex_;  ///< For the rest, but for `conversation_`.
  std::string id_;
  SessionSettings settings_;
  int64_t inputs_ = 0;
  Cancellation idle_;
  Finished finished_;
  std::optional<Deadline> request_deadline_;  ///< Set while there is a client's request to ask questions for.
  std::optional<Result<>> ending_;

  std::optional<conversation::Conversation> conversation_;
};

/// One line of a conversation's first message.
std::string title_of_session(std::string_view first_message);

}  // namespace smith::acp
