#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>

#include "agent/context/conversation.h"
#include "agent/context/token_meter.h"
#include "agent/loop/budget.h"

namespace smith::agent {

/// How to make room in a conversation.
struct ContextPlan {
  size_t old_steps = 0;        ///< Those that may lose their outputs, or be summarised.
  bool needs_summary = false;  ///< Blanking their outputs would not make room for long.
  int64_t summary_tokens = 0;  ///< How long a summary should be.
};

/// Gives the server's count of a conversation's tokens, if it can.
using TokenCounter = std::function<std::optional<int64_t>(const Conversation&)>;

/// Fits a conversation to the model's window and to what is left of the budget.
class ContextWindow {
 public:
  /// Shrinks `conversation` if necessary, and returns the usage to reserve for sending it. If even its smallest form
  /// does not fit, it is left unchanged. `steps_left` includes this step. `count` is called only if the upper bound on
  /// the input is all that stands in the way.
  tl::expected<Usage, Stop> fit(Conversation& conversation, const ModelInfo& model, const Budget& budget,
                                int64_t wanted_output, int64_t steps_left, const TokenCounter& count) const;
  /// Shrinks `conversation` only to fit the window, for a user who can raise the budget instead.
  tl::expected<Usage, Stop> fit_window(Conversation& conversation, const ModelInfo& model, const Budget& budget,
                                       int64_t wanted_output, const TokenCounter& count) const;
  /// The usage to reserve for a request of this size.
  [[nodiscard]] tl::expected<Usage, Stop> reserve(const Size& size, const ModelInfo& model, const Budget& budget,
                                                  int64_t wanted_output) const;

  /// Whether the conversation leaves too little of the window for a reply.
  [[nodiscard]] bool is_full(const Conversation& conversation, const ModelInfo& model, int64_t wanted_output) const {
    return measure(conversation, model).estimate > room_for_input(model, wanted_output);
  }
  [[nodiscard]] ContextPlan plan(const Conversation& conversation, const ModelInfo& model, int64_t wanted_output) const;

  [[nodiscard]] Size measure(const Conversation& conversation, const ModelInfo& model) const {
    return meter_.measure(conversation, model);
  }

  /// Takes note of a request's usage.
  void learn(const Conversation& conversation, const ModelInfo& model, const Usage& usage);
  void note_resume() { meter_.note_resume(); }

  /// Records that the server refused a request as too long.
  void note_overflow(const Conversation& conversation, const ModelInfo& model, int64_t output_cap);
  /// What was learned so does not hold for another model.
  void forget_overflows() { learned_window_ = std::numeric_limits<int64_t>::max(); }

 private:
  [[nodiscard]] Conversation within_window(Conversation conversation, const ModelInfo& model,
                                           int64_t wanted_output) const;
  [[nodiscard]] int64_t window_of(const ModelInfo& model) const;
  [[nodiscard]] int64_t room_for_input(const ModelInfo& model, int64_t wanted_output) const;
  [[nodiscard]] int64_t cap_within_window(const Size& size, const ModelInfo& model, int64_t wanted_output) const;

  TokenMeter meter_;
  int64_t learned_window_ = std::numeric_limits<int64_t>::max();
};

}  // namespace smith::agent
