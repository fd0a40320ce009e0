#include "agent/context/context_window.h"

#include <algorithm>

#include "agent/tactics/tuning.h"

namespace smith::agent {
namespace {

int64_t share(int64_t tokens, double part) { return static_cast<int64_t>(static_cast<double>(tokens) * part); }

}  // namespace

tl::expected<Usage, Stop> ContextWindow::fit(Conversation& conversation, const ModelInfo& model, const Budget& budget,
                                             int64_t wanted_output, int64_t steps_left) const {
  const int64_t window = std::min(model.context_window.value_or(learned_window_), learned_window_);
  const int64_t room = window - std::clamp<int64_t>(wanted_output, 0, window / 4);
  const auto estimate = [&](const Conversation& each) { return measure(each, model).estimate; };
  const auto reserve = [&](const Conversation& each) {
    // Some servers count the output cap against the window. So the cap is what the input leaves, less a margin for
    // error.
    const Size size = measure(each, model);
    const int64_t free = window - std::min(size.bound, size.estimate + size.estimate / 8);
    return budget.reserve(size.bound, std::min(wanted_output, std::max(free, tuning::kSmallestCap)), model.price);
  };

  Conversation fitted = conversation;
  if (estimate(fitted) > room) {
    while (estimate(fitted) > share(room, tuning::kShrinkTo) && fitted.shrink_old()) continue;
    while (estimate(fitted) > room && fitted.shrink()) continue;
  }

  // The server has not counted a shrunk history, so its upper bound is looser. A smaller history may therefore need a
  // larger reservation.
  const int64_t size = estimate(fitted);
  if (size * std::min(steps_left, tuning::kTightRequests) > budget.input_left()) {
    Conversation thrifty = fitted;
    const int64_t target = share(size, tuning::kShrinkTo);
    while (estimate(thrifty) > target && thrifty.shrink_old()) continue;
    if (estimate(thrifty) <= target && reserve(thrifty)) fitted = std::move(thrifty);
  }

  const tl::expected<Usage, Stop> whole = reserve(fitted);
  tl::expected<Usage, Stop> reserved = whole;
  while (!reserved && fitted.shrink()) reserved = reserve(fitted);
  if (!reserved) return whole;
  conversation = std::move(fitted);
  return reserved;
}

void ContextWindow::learn(const Conversation& conversation, const ModelInfo& model, const Usage& usage) {
  if (!usage.estimated && usage.input_tokens > 0) meter_.learn(conversation, model, usage.input_tokens);
}

void ContextWindow::note_overflow(const Conversation& conversation, const ModelInfo& model, int64_t output_cap) {
  // Either the input or the output cap may have caused the overflow, so reduce both.
  const int64_t input = measure(conversation, model).estimate;
  learned_window_ = share(std::min(learned_window_, std::max(input, (input + output_cap) * 2 / 3)), 0.9);
}

}  // namespace smith::agent
