#include "agent/context/context_window.h"

#include <algorithm>

#include "agent/tactics/tuning.h"

namespace smith::agent {
namespace {

int64_t share(int64_t tokens, double part) { return static_cast<int64_t>(static_cast<double>(tokens) * part); }

/// Asks the server for a count where the upper bound, and not a likely size, refuses a request or cuts its cap.
class CountingReserver {
 public:
  CountingReserver(const Budget& budget, const ModelInfo& model, const TokenCounter& count)
      : budget_(budget), model_(model), count_(count) {}

  tl::expected<Usage, Stop> reserve(const Conversation& conversation, const Size& size, int64_t cap) {
    const tl::expected<Usage, Stop> bounded = budget_.reserve(size.bound, cap, model_.price);
    // The estimate may be too high as well, so the first count is made on a smaller hope.
    const int64_t likely = counts_ == 0 ? size.estimate * 2 / 3 : size.estimate;
    const tl::expected<Usage, Stop> hoped = budget_.reserve(likely, cap, model_.price);
    const bool in_the_way = hoped && (!bounded || bounded->output_tokens < hoped->output_tokens / 2);
    if (!in_the_way || ++counts_ > kMostCounts) return bounded;
    const std::optional<int64_t> counted = count_(conversation);
    if (!counted) return bounded;
    // Anthropic says that the request itself may count a little more.
    return budget_.reserve(std::min(size.bound, *counted + *counted / 100 + 32), cap, model_.price);
  }

 private:
  static constexpr int kMostCounts = 4;

  const Budget& budget_;
  const ModelInfo& model_;
  const TokenCounter& count_;
  int counts_ = 0;
};

}  // namespace

int64_t ContextWindow::window_of(const ModelInfo& model) const {
  return std::min(model.context_window.value_or(learned_window_), learned_window_);
}

int64_t ContextWindow::room_for_input(const ModelInfo& model, int64_t wanted_output) const {
  return window_of(model) - std::clamp<int64_t>(wanted_output, 0, window_of(model) / 4);
}

// Some servers count the output cap against the window. So the cap is what the input leaves, less a margin for error.
int64_t ContextWindow::cap_within_window(const Size& size, const ModelInfo& model, int64_t wanted_output) const {
  const int64_t free = window_of(model) - std::min(size.bound, size.estimate + size.estimate / 8);
  return std::min(wanted_output, std::max(free, tuning::kSmallestCap));
}

tl::expected<Usage, Stop> ContextWindow::reserve(const Size& size, const ModelInfo& model, const Budget& budget,
                                                 int64_t wanted_output) const {
  return budget.reserve(size.bound, cap_within_window(size, model, wanted_output), model.price);
}

ContextPlan ContextWindow::plan(const Conversation& conversation, const ModelInfo& model, int64_t wanted_output) const {
  constexpr size_t kUsualBytesPerToken = 3;
  const auto estimate = [&](const Conversation& each) { return measure(each, model).estimate; };
  // A user may ask for a summary long before the window is full, or while its size is unknown.
  const int64_t room = std::min(room_for_input(model, wanted_output), estimate(conversation));
  const int64_t for_steps = std::max<int64_t>(0, room - estimate(conversation.without_steps()));
  ContextPlan plan{.old_steps = conversation.old_steps(static_cast<size_t>(share(for_steps, tuning::kRecentShare)) *
                                                       kUsualBytesPerToken),
                   .summary_tokens = std::clamp(share(for_steps, tuning::kSummaryShare), tuning::kShortestSummary,
                                                tuning::kLongestSummary)};

  Conversation blanked = conversation;
  blanked.blank_outputs(plan.old_steps);
  Conversation summarised = conversation;
  summarised.replace_with_summary(plan.old_steps, "", {});
  const int64_t gain = estimate(blanked) - estimate(summarised);
  // If it is too long even when blanked, the old steps would be dropped, and a summary is better than that.
  plan.needs_summary =
      gain > 2 * plan.summary_tokens && (gain > share(for_steps, tuning::kSummariseAbove) || estimate(blanked) > room);
  return plan;
}

Conversation ContextWindow::within_window(Conversation conversation, const ModelInfo& model,
                                          int64_t wanted_output) const {
  const int64_t room = room_for_input(model, wanted_output);
  const auto estimate = [&] { return measure(conversation, model).estimate; };
  if (estimate() <= room) return conversation;
  while (estimate() > share(room, tuning::kShrinkTo) && conversation.shrink_old()) continue;
  while (estimate() > room && conversation.shrink()) continue;
  return conversation;
}

tl::expected<Usage, Stop> ContextWindow::fit_window(Conversation& conversation, const ModelInfo& model,
                                                    const Budget& budget, int64_t wanted_output,
                                                    const TokenCounter& count) const {
  Conversation fitted = within_window(conversation, model, wanted_output);
  const Size size = measure(fitted, model);
  tl::expected<Usage, Stop> reserved =
      CountingReserver(budget, model, count).reserve(fitted, size, cap_within_window(size, model, wanted_output));
  if (!reserved) return reserved;
  if (std::optional<Stop> stop = budget.cramps(reserved->output_tokens)) return tl::unexpected(std::move(*stop));
  conversation = std::move(fitted);
  return reserved;
}

tl::expected<Usage, Stop> ContextWindow::fit(Conversation& conversation, const ModelInfo& model, const Budget& budget,
                                             int64_t wanted_output, int64_t steps_left,
                                             const TokenCounter& count) const {
  const auto estimate = [&](const Conversation& each) { return measure(each, model).estimate; };
  CountingReserver reserver(budget, model, count);
  const auto reserve = [&](const Conversation& each) {
    const Size size = measure(each, model);
    return reserver.reserve(each, size, cap_within_window(size, model, wanted_output));
  };

  Conversation fitted = within_window(conversation, model, wanted_output);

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
