#pragma once

#include <cstdint>
#include <limits>

#include "agent/context/conversation.h"
#include "agent/context/token_meter.h"
#include "agent/loop/budget.h"

namespace smith::agent {

/// Fits a conversation to the model's window and to what is left of the budget.
class ContextWindow {
 public:
  /// Shrinks `conversation` if necessary, and returns the usage to reserve for sending it. If even its smallest form
  /// does not fit, it is left unchanged. `steps_left` includes this step.
  tl::expected<Usage, Stop> fit(Conversation& conversation, const ModelInfo& model, const Budget& budget,
                                int64_t wanted_output, int64_t steps_left) const;

  [[nodiscard]] Size measure(const Conversation& conversation, const ModelInfo& model) const {
    return meter_.measure(conversation, model);
  }

  /// Takes note of a request's usage.
  void learn(const Conversation& conversation, const ModelInfo& model, const Usage& usage);

  /// Records that the server refused a request as too long.
  void note_overflow(const Conversation& conversation, const ModelInfo& model, int64_t output_cap);

 private:
  TokenMeter meter_;
  int64_t learned_window_ = std::numeric_limits<int64_t>::max();
};

}  // namespace smith::agent
