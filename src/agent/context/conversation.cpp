#include "agent/context/conversation.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "agent/tactics/tuning.h"
#include "base/clip.h"

namespace smith::agent {
namespace {

/// The system prompt and the statement.
constexpr size_t kFixedMessages = 2;

}  // namespace

Conversation::Conversation(std::string system_prompt, std::string statement)
    : messages_{Message::of(Role::system, std::move(system_prompt)), Message::of(Role::user, std::move(statement))} {
  render();
}

void Conversation::set_prefill(std::string prefill) {
  if (prefill == prefill_) return;
  prefill_ = std::move(prefill);
  render();
}

void Conversation::add_user_message(std::string text) {
  (steps_.empty() ? messages_[kFixedMessages - 1].items : steps_.back().from_user)
      .emplace_back(item::Text{std::move(text)});
  render();
}

Conversation Conversation::without_steps() const {
  Conversation fresh = *this;
  while (!fresh.steps_.empty()) fresh.drop_oldest();
  fresh.dropped_ = 0;
  fresh.prefill_.clear();
  fresh.render();
  return fresh;
}

void Conversation::append(std::string reply, std::string observation) {
  const size_t size = observation.size();
  steps_.push_back({std::move(reply), std::move(observation), size});
  render();
}

void Conversation::remark(std::string_view line) {
  if (steps_.empty() || steps_.back().observation.ends_with(line)) return;
  steps_.back().observation += fmt::format("\n{}", line);
  steps_.back().shown_bytes += line.size() + 1;
  render();
}

bool Conversation::shrink_old() {
  if (steps_.size() <= tuning::kRecentSteps) return false;
  const auto old = std::span(steps_).first(steps_.size() - tuning::kRecentSteps);
  return std::ranges::any_of(old, [&](Exchange& step) { return shorten(step, tuning::kOldObservationBytes); }) ||
         drop_oldest();
}

bool Conversation::shrink() {
  if (steps_.empty()) return false;
  if (shrink_old()) return true;
  if (steps_.size() > 1) return shorten(steps_.front(), tuning::kOldObservationBytes) || drop_oldest();
  return shorten(steps_.back(), std::max(steps_.back().shown_bytes * 2 / 3, tuning::kOldObservationBytes));
}

void Conversation::shrink_to(int64_t size) {
  // The note about dropped steps adds bytes, so shrinking may go below `size` before it reaches it exactly.
  Conversation exact = *this;
  while (std::cmp_not_equal(exact.bytes(), size) && exact.shrink()) continue;
  if (std::cmp_equal(exact.bytes(), size)) *this = std::move(exact);
  while (std::cmp_greater(bytes(), size) && shrink()) continue;
}

bool Conversation::shorten(Exchange& step, size_t bytes) {
  // Shortening adds a line that says what was left out, so it must save at least this many bytes.
  constexpr size_t kWorthwhile = 80;
  if (step.shown_bytes < bytes + kWorthwhile) return false;
  step.shown_bytes = bytes;
  render();
  return true;
}

bool Conversation::drop_oldest() {
  std::ranges::move(steps_.front().from_user, std::back_inserter(messages_[kFixedMessages - 1].items));
  steps_.erase(steps_.begin());
  ++dropped_;
  render();
  return true;
}

void Conversation::render() {
  messages_.resize(kFixedMessages);
  for (const Exchange& step : steps_) {
    const bool whole = step.shown_bytes == step.observation.size();
    std::string observation = whole ? step.observation : clip(step.observation, step.shown_bytes);
    // This is never put in the model's own messages, because it would imitate the remark.
    if (dropped_ > 0 && messages_.size() == kFixedMessages)
      observation += fmt::format("\n({} earlier steps are no longer shown. What they did still stands.)", dropped_);
    messages_.push_back(Message::of(Role::assistant, step.reply));
    messages_.push_back(Message::of(Role::user, std::move(observation)));
    std::ranges::copy(step.from_user, std::back_inserter(messages_.back().items));
  }
  bytes_ = 0;
  for (const Message& message : messages_) bytes_ += message.text().size();
  if (!prefill_.empty()) messages_.push_back(Message::of(Role::assistant, prefill_));
}

}  // namespace smith::agent
