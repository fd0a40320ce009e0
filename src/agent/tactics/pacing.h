#pragma once

#include <cstdint>
#include <string>

#include "agent/formats/reply.h"
#include "protocol/event.h"

namespace smith::agent {

/// Chooses each request's output cap from the run's earlier replies. A reply that never ends, or is lost, must not use
/// up the whole budget, and a model that reasons must not be cut short.
class Pacing {
 public:
  /// `cheap` is for the first step of a fresh start, where giving up on a long reply loses little.
  [[nodiscard]] int64_t output_cap(int64_t output_left, int64_t steps_left, bool cheap) const;
  /// The cap for a prefilled reply. The prefill starts the code, so the model needs no room for reasoning.
  static int64_t cap_after_prefill(int64_t output_left, int64_t steps_left);
  /// The cap for a prefilled reply that takes the place of a rejected sample.
  [[nodiscard]] int64_t cap_of_further_sample(int64_t output_left, int64_t steps_left) const;
  [[nodiscard]] bool reasons() const { return reasons_; }
  /// Whether to ask the server to stop at the first closing fence.
  [[nodiscard]] bool stops_at_fence() const { return rambled_ && !reasons_ && !stop_did_harm_; }
  /// Whether a truncated reply may be all reasoning. If the chat template opens the reasoning, only its end is marked.
  /// `tests_decide` is for one short answer, which is accepted only if it passes the tests.
  [[nodiscard]] bool may_be_reasoning(const event::ReplyReceived& reply, bool tests_decide) const;

  /// Call this before each request, since another model may reason where the last did not.
  void note_model(const std::string& name);
  void note(const event::ReplyReceived& reply, const Action& action);

 private:
  int64_t longest_ = 0;   ///< The most tokens that a reply with code has taken, up to the end of its first block.
  int64_t shortest_ = 0;  ///< The fewest tokens that a whole reply with code has taken, or 0.
  bool replied_ = false;
  bool reasons_ = false;
  std::string model_;
  bool shows_reasoning_ = false;   ///< Some reply of this model had reasoning, in its text or apart.
  bool gave_whole_reply_ = false;  ///< This model has ended a reply by itself.
  bool was_cut_ = false;
  bool rambled_ = false;
  bool stop_did_harm_ = false;
};

}  // namespace smith::agent
