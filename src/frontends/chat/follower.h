#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <string>

#include "frontends/chat/chat.h"
#include "frontends/chat/screen/terminal.h"
#include "frontends/chat/status_line.h"
#include "frontends/chat/transcript/transcript.h"

namespace smith::chat {

/// Follows a conversation on its thread, and keeps what there is to show until the main thread takes it. So a slow
/// terminal never holds up a step, nor a step the typing.
class Follower : public conversation::Listener {
 public:
  struct View {
    Lines lines;  ///< To be printed once.
    Lines in_progress;
    std::string activity;
    std::optional<int64_t> seconds_at_work;  ///< Nothing while it waits for a message.
    std::vector<std::string> waiting_input;
    std::string dropped_input;  ///< What an interruption kept from being taken.
    std::optional<event::ApprovalAsked> question;
    Status status;
    bool rings_bell = false;
  };

  /// It only wakes `terminal`.
  Follower(const Terminal& terminal, std::string model);

  // The main thread calls these.
  View take_view(size_t columns);
  void note_input(std::string text);
  void note_answer();
  void note_interruption();
  void show_whole_turn();
  [[nodiscard]] bool is_closed() const { return closed_.requested(); }
  ChatEnding wait_for_ending();

  void on_opened(const fs::path& folder) override;
  void on_past_event(const Event& event, const agent::SessionState& state) override;
  void on_input(const conversation::Input& input) override;
  void on_event(const Event& event, const agent::SessionState& state) override;
  void on_text(std::string_view text) override;
  void on_notice(const conversation::Notice& notice) override;
  void on_download(std::string_view name, uint64_t done, uint64_t total) override;
  void on_turn_end(const session::TurnResult& result, const agent::SessionState& state) override;
  void on_idle(const agent::SessionState& state, int64_t inputs) override;
  void on_closed(const Result<>& ending) override;

 private:
  /// Locks, and has the main thread draw again.
  [[nodiscard]] std::unique_lock<std::mutex> change();
  /// `mutex_` is held.
  void end_work();

  const Terminal& terminal_;
  Cancellation closed_;

  std::mutex mutex_;  ///< For all that follows.
  Transcript transcript_;
  Status status_;
  ChatEnding ending_;
  int64_t inputs_ = 0;
  std::deque<std::string> waiting_;
  std::string dropped_;
  std::optional<Clock::time_point> work_began_;
  std::optional<event::ApprovalAsked> question_;
  bool has_turn_ended_ = false;
  bool rings_bell_ = false;
};

}  // namespace smith::chat
