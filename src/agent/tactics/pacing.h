#pragma once

#include <cstdint>
#include <string>

#include "agent/formats/reply.h"
#include "protocol/event.h"

namespace smith::agent {

/// Decides how long a reply may be, from the run's earlier ones: one that runs away must not take the whole budget,
/// and a model that reasons must not be cut short.
class Pacing {
 public:
  /// `cheap` is for the first step of a fresh attempt, where giving up on a long reply loses little.
  [[nodiscard]] int64_t output_cap(int64_t output_left, int64_t steps_left, bool cheap) const;
  /// For a reply that we begin inside its code, which leaves the model no room to reason.
  static int64_t cap_after_prefill(int64_t output_left, int64_t steps_left);
  /// Whether to ask the server to stop at the first closing fence.
  [[nodiscard]] bool stops_at_fence() const { return rambled_ && !reasons_ && !stop_did_harm_; }
  /// Whether `reply`, which was cut, may be all reasoning. Where a template opens the reasoning, only its end shows.
  [[nodiscard]] bool may_be_reasoning(const event::ReplyReceived& reply) const {
    return reply.reasoning.empty() && !answers_at_once_;
  }

  void note(const event::ReplyReceived& reply, const Action& action);

 private:
  int64_t longest_ = 0;  ///< In tokens, up to the end of its first block, of the replies that held some.
  bool replied_ = false;
  bool reasons_ = false;
  bool answers_at_once_ = false;  ///< The last whole reply had no reasoning in its text.
  bool was_cut_ = false;
  bool rambled_ = false;
  bool stop_did_harm_ = false;
};

}  // namespace smith::agent
