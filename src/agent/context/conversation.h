#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/formats/action_format.h"
#include "protocol/model.h"

namespace smith::agent {

/// The messages since the last fresh start. Except when it is shrunk, it only grows at its end, so that the server's
/// prompt cache stays valid. The system prompt and the user's messages are never shortened or dropped.
class Conversation {
 public:
  Conversation() : Conversation("", "") {}
  Conversation(std::string system_prompt, std::string statement, Actions actions = Actions::text,
               const std::vector<item::ImageFile>& images = {});

  [[nodiscard]] std::span<const Message> messages() const { return messages_; }
  [[nodiscard]] Actions actions() const { return actions_; }
  /// The tools that each request offers.
  [[nodiscard]] std::span<const ToolDefinition> tools() const { return format_of(actions_).tools(); }
  [[nodiscard]] size_t bytes() const { return bytes_; }  ///< The size of the messages, without the prefill.
  [[nodiscard]] const std::string& prefill() const { return prefill_; }
  [[nodiscard]] size_t steps() const { return steps_.size(); }

  /// Sets the text that the next reply starts with. An empty `prefill` removes it.
  void set_prefill(std::string prefill);
  /// `results` has one entry for each call of `reply`. One with no `call_id` is sent as the user's text.
  void append(Message reply, std::vector<item::ToolResult> results);
  /// The text is added to the last message, which always has the user's role.
  void add_user_message(std::string text, const std::vector<item::ImageFile>& images = {});
  /// Whether nothing has been said since the model's last reply, or at all.
  [[nodiscard]] bool awaits_user() const;
  /// Adds a line to the last observation, if there is one.
  void remark(std::string_view line);
  /// Rewrites native calls and their results as text, and adds `instructions` to the system prompt.
  void switch_to_text(const std::string& instructions);

  /// What a fresh start starts from: the system prompt, and all that the user said.
  [[nodiscard]] Conversation without_steps() const;

  /// How many steps are old: all but the latest, which take at most `recent_bytes` or are the fewest that stay whole.
  [[nodiscard]] size_t old_steps(size_t recent_bytes) const;
  /// Removes the outputs and images of the `count` oldest steps, and keeps their code. Gives whether any was removed.
  bool blank_outputs(size_t count);
  /// Replaces the `count` oldest steps and any earlier summary. What the user said meanwhile stays.
  void replace_with_summary(size_t count, std::string_view summary, const std::vector<std::string>& variables);

  /// Shortens the oldest observation that is long, or else drops the oldest step. The latest steps stay whole. Gives
  /// false if there is nothing more to take.
  bool shrink_old();
  /// Like `shrink_old`, but as a last resort it also shrinks the latest steps, down to the head and tail of one
  /// observation.
  bool shrink();
  /// Shrinks to `size` bytes, to reproduce a shrinking that the journal recorded.
  void shrink_to(int64_t size);

 private:
  /// A reply and its results stay or go together, because a server refuses a call with no result.
  struct Exchange {
    Message reply;
    std::vector<item::ToolResult> results;
    size_t shown_bytes = 0;  ///< How much of each result's text the model is shown.
    bool shows_images = true;
    std::vector<Item> from_user;  ///< What the user said after this step.
    bool is_quoted = false;       ///< It is shown as text in the user's first message. See `before_change`.
  };

  bool shorten(Exchange& step, size_t bytes);
  bool drop_oldest();
  void remove_oldest(size_t count);
  void before_change(size_t first_later_step);
  void render();

  Actions actions_;
  /// The statement and its images, and then what the user said during steps that are gone, and any summary.
  Message opening_;
  std::optional<size_t> summary_at_;  ///< Among those items.
  std::vector<Exchange> steps_;
  std::vector<Message> messages_;
  std::string prefill_;
  size_t dropped_ = 0;
  size_t bytes_ = 0;
};

}  // namespace smith::agent
