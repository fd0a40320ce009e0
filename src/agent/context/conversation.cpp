#include "agent/context/conversation.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "agent/tactics/tuning.h"
#include "base/clip.h"
#include "base/text.h"

namespace smith::agent {
namespace {

/// Claude's signature covers every message before the reasoning, and the API refuses it once one of those has changed.
/// OpenRouter passes such reasoning on, under a format that names it.
bool binds_earlier_messages(const Item& item) {
  const Json& opaque = opaque_of(item);
  return opaque.contains("anthropic") || (!opaque.is_null() && contains(to_text(opaque), "anthropic-claude"));
}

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
    : actions_(actions), messages_{Message::of(Role::system, std::move(system_prompt))} {
  if (!statement.empty()) opening_.items.emplace_back(item::Text{std::move(statement)});
  std::ranges::copy(images, std::back_inserter(opening_.items));
  opening_.stable_items = opening_.items.size();
  render();
}

void Conversation::set_prefill(std::string prefill) {
  if (prefill == prefill_) return;
  prefill_ = std::move(prefill);
  render();
}

void Conversation::add_user_message(std::string text, const std::vector<item::ImageFile>& images) {
  std::vector<Item>& items = steps_.empty() ? opening_.items : steps_.back().from_user;
  if (!text.empty()) items.emplace_back(item::Text{std::move(text)});
  std::ranges::copy(images, std::back_inserter(items));
  render();
}

bool Conversation::awaits_user() const {
  if (steps_.empty()) return opening_.items.empty();
  const Exchange& last = steps_.back();
  return last.results.empty() && last.from_user.empty() && !last.is_quoted;
}

Conversation Conversation::without_steps() const {
  Conversation fresh = *this;
  fresh.remove_oldest(steps_.size());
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
    if (step.is_quoted) continue;
    const bool whole = step.shown_bytes >= longest_text(step.results);
    rewrite_as_text(step.reply, step.results);
    if (whole) step.shown_bytes = longest_text(step.results);
  }
  render();
}

size_t Conversation::old_steps(size_t recent_bytes) const {
  size_t old = steps_.size();
  for (size_t bytes = 0; old > 0; --old) {
    const Exchange& step = steps_[old - 1];
    bytes += step.reply.content().size();
    for (const item::ToolResult& each : step.results) bytes += std::min(each.text.size(), step.shown_bytes);
    const bool has_images = std::ranges::any_of(step.results, [](const auto& each) { return !each.images.empty(); });
    if ((bytes > recent_bytes || has_images) && steps_.size() - old >= tuning::kRecentSteps) break;
  }
  return old;
}

bool Conversation::blank_outputs(size_t count) {
  std::optional<size_t> first;
  for (size_t at = 0; at < std::min(count, steps_.size()); ++at) {
    for (item::ToolResult& result : steps_[at].results) {
      if (result.text.size() <= tuning::kLongestKeptOutput && result.images.empty()) continue;
      result.text = "(This output is no longer shown.)";
      result.images.clear();
      steps_[at].shown_bytes = longest_text(steps_[at].results);
      first = first.value_or(at);
    }
  }
  if (!first) return false;
  before_change(*first + 1);
  render();
  return true;
}

void Conversation::replace_with_summary(size_t count, std::string_view summary,
                                        const std::vector<std::string>& variables) {
  if (summary_at_) opening_.items.erase(opening_.items.begin() + static_cast<std::ptrdiff_t>(*summary_at_));
  remove_oldest(std::min(count, steps_.size()));
  before_change(0);
  dropped_ = 0;
  std::string text = fmt::format(
      "Your earlier steps are no longer shown. What they did still stands. You summarised them:\n\n{}", summary);
  if (!variables.empty()) text += "\n\nThese Python names are still defined: " + join(variables, ", ");
  summary_at_ = opening_.items.size();
  opening_.items.emplace_back(item::Text{std::move(text)});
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
  before_change(static_cast<size_t>(&step - steps_.data()) + 1);
  render();
  return true;
}

bool Conversation::drop_oldest() {
  remove_oldest(1);
  before_change(0);
  ++dropped_;
  render();
  return true;
}

void Conversation::remove_oldest(size_t count) {
  for (Exchange& step : std::span(steps_).first(count))
    std::ranges::move(step.from_user, std::back_inserter(opening_.items));
  steps_.erase(steps_.begin(), steps_.begin() + static_cast<std::ptrdiff_t>(count));
}

// Reasoning that is bound to what came before it cannot be sent after a change there. Some models also refuse their
// last call without its reasoning. So the steps are quoted as text from then on, which every model takes.
void Conversation::before_change(size_t first_later_step) {
  const auto is_bound = [](const Exchange& step) {
    return std::ranges::any_of(step.reply.items, binds_earlier_messages);
  };
  if (std::ranges::none_of(std::span(steps_).subspan(first_later_step), is_bound)) return;
  for (Exchange& step : steps_) {
    if (std::exchange(step.is_quoted, true)) continue;
    const bool whole = step.shown_bytes >= longest_text(step.results);
    rewrite_as_text(step.reply, step.results);
    if (whole) step.shown_bytes = longest_text(step.results);
  }
}

void Conversation::render() {
  messages_.resize(1);
  messages_.push_back(opening_);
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
    if (step.is_quoted) {
      messages_.back().items.emplace_back(
          item::Text{"In an earlier step, you wrote or ran this:\n" + step.reply.text()});
      std::ranges::move(told.items, std::back_inserter(messages_.back().items));
      continue;
    }
    messages_.push_back(step.reply);
    if (!told.items.empty()) messages_.push_back(std::move(told));
  }
  bytes_ = 0;
  for (const Message& message : messages_) bytes_ += message.content().size();
  if (!prefill_.empty()) messages_.push_back(Message::of(Role::assistant, prefill_));
}

}  // namespace smith::agent
