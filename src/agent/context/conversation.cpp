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

size_t longest_text(const std::vector<item::ToolResult>& results) {
  size_t longest = 0;
  for (const item::ToolResult& each : results) longest = std::max(longest, each.text.size());
  return longest;
}

void add_result(item::ToolResult result, Message& message) {
  if (!result.call_id.empty()) {
    message.items.emplace_back(std::move(result));
    return;
  }
  message.items.emplace_back(item::Text{std::move(result.text)});
  std::ranges::move(result.images, std::back_inserter(message.items));
}

}  // namespace

Conversation::Conversation(std::string system_prompt, std::string statement, Actions actions,
                           const std::vector<item::ImageFile>& images)
    : actions_(actions),
      messages_{Message::of(Role::system, std::move(system_prompt)), Message::of(Role::user, std::move(statement))} {
  std::ranges::copy(images, std::back_inserter(messages_.back().items));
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

void Conversation::append(Message reply, std::vector<item::ToolResult> results) {
  const size_t size = longest_text(results);
  steps_.push_back({std::move(reply), std::move(results), size});
  render();
}

void Conversation::remark(std::string_view line) {
  if (steps_.empty() || line.empty()) return;
  Exchange& step = steps_.back();
  if (step.results.empty()) step.results.emplace_back();
  if (step.results.back().text.ends_with(line)) return;
  step.results.back().text += fmt::format("\n{}", line);
  step.shown_bytes += line.size() + 1;
  render();
}

void Conversation::switch_to_text(const std::string& instructions) {
  actions_ = Actions::text;
  messages_.front().items.emplace_back(item::Text{instructions});
  for (Exchange& step : steps_) {
    const bool whole = step.shown_bytes >= longest_text(step.results);
    rewrite_as_text(step.reply, step.results);
    if (whole) step.shown_bytes = longest_text(step.results);
  }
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
  const auto has_images = [](const item::ToolResult& each) { return !each.images.empty(); };
  const bool hides_images = step.shows_images && std::ranges::any_of(step.results, has_images);
  if (!hides_images && step.shown_bytes < bytes + kWorthwhile) return false;
  step.shown_bytes = std::min(step.shown_bytes, bytes);
  step.shows_images = false;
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
    Message told{Role::user};
    for (const item::ToolResult& whole : step.results) {
      item::ToolResult result = whole;
      if (result.text.size() > step.shown_bytes) result.text = clip(whole.text, step.shown_bytes);
      if (!step.shows_images && !std::exchange(result.images, {}).empty())
        result.text += "\n(Its images are no longer shown.)";
      // This is never put in the model's own messages, because it would imitate the remark.
      if (dropped_ > 0 && &step == &steps_.front() && &whole == &step.results.back())
        result.text += fmt::format("\n({} earlier steps are no longer shown. What they did still stands.)", dropped_);
      add_result(std::move(result), told);
    }
    std::ranges::copy(step.from_user, std::back_inserter(told.items));
    messages_.push_back(step.reply);
    if (!told.items.empty()) messages_.push_back(std::move(told));
  }
  bytes_ = 0;
  for (const Message& message : messages_) bytes_ += message.content().size();
  if (!prefill_.empty()) messages_.push_back(Message::of(Role::assistant, prefill_));
}

}  // namespace smith::agent
