#include "agent/context/conversation.h"

#include <algorithm>
#include <utility>

#include "agent/tactics/tuning.h"
#include "base/clip.h"

namespace smith::agent {
namespace {

constexpr size_t kOpeningMessages = 2;

}  // namespace

Conversation::Conversation(const Problem& problem)
    : messages_{{Role::system, problem.system_prompt}, {Role::user, problem.statement}} {}

size_t Conversation::bytes() const {
  size_t total = 0;
  for (const Message& message : messages_) total += message.text.size();
  return total - opening_.size();
}

void Conversation::open_reply(std::string opening) {
  if (opening == opening_) return;
  opening_ = std::move(opening);
  render();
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
  return std::ranges::any_of(old, [&](Step& step) { return shorten(step, tuning::kOldObservationBytes); }) ||
         drop_oldest();
}

bool Conversation::shrink() {
  if (steps_.empty()) return false;
  if (shrink_old()) return true;
  if (steps_.size() > 1) return shorten(steps_.front(), tuning::kOldObservationBytes) || drop_oldest();
  return shorten(steps_.back(), std::max(steps_.back().shown_bytes * 2 / 3, tuning::kOldObservationBytes));
}

void Conversation::shrink_to(int64_t size) {
  // The remark on dropped steps has a size, so the way there may pass below it.
  Conversation exact = *this;
  while (std::cmp_not_equal(exact.bytes(), size) && exact.shrink()) continue;
  if (std::cmp_equal(exact.bytes(), size)) *this = std::move(exact);
  while (std::cmp_greater(bytes(), size) && shrink()) continue;
}

bool Conversation::shorten(Step& step, size_t bytes) {
  constexpr size_t kWorthwhile = 80;  // The line that says what was left out has a size too.
  if (step.shown_bytes < bytes + kWorthwhile) return false;
  step.shown_bytes = bytes;
  render();
  return true;
}

bool Conversation::drop_oldest() {
  steps_.erase(steps_.begin());
  ++dropped_;
  render();
  return true;
}

void Conversation::render() {
  messages_.resize(kOpeningMessages);
  for (const Step& step : steps_) {
    messages_.push_back({Role::assistant, step.reply});
    const bool whole = step.shown_bytes == step.observation.size();
    messages_.push_back({Role::user, whole ? step.observation : clip(step.observation, step.shown_bytes)});
  }
  // Never in the model's own messages: it would imitate the remark.
  if (dropped_ > 0)
    messages_[kOpeningMessages + 1].text +=
        fmt::format("\n({} earlier steps are no longer shown. What they did still stands.)", dropped_);
  if (!opening_.empty()) messages_.push_back({Role::assistant, opening_});
}

}  // namespace smith::agent
