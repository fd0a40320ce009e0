#include "agent/context/token_meter.h"

#include <algorithm>
#include <cmath>

#include "agent/context/extra_tokens.h"

namespace smith::agent {
namespace {

// Room for a chat template: its preamble, which may hold a date and instructions, and the marks around each message.
constexpr int64_t kTemplateTokens = 128;
constexpr int64_t kMessageTokens = 16;

uint64_t mix(uint64_t hash, std::string_view text) {
  return (hash ^ std::hash<std::string_view>{}(text)) * 0x9E3779B97F4A7C15U + 1;
}

uint64_t hash_of(const ModelInfo& model) { return mix(mix(0, model.api_url), model.name); }

}  // namespace

Size TokenMeter::measure(const Conversation& conversation, const ModelInfo& model) const {
  Size size = size_of_tools(conversation.tools());
  size.bound += kTemplateTokens + hidden_tokens_;
  uint64_t hash = hash_of(model);
  int64_t beyond_content = 0;
  for (const Message& message : conversation.messages()) {
    const std::string text = message.content();
    hash = mix(hash, text);
    const int64_t bytes = std::ssize(text);
    const Size extra = size_beyond_content(message, model);
    size.bound += bytes + kMessageTokens + extra.bound;
    size.estimate += std::llround(static_cast<double>(bytes) * tokens_per_byte_) + kMessageTokens / 4 + extra.estimate;
    beyond_content += extra.bound;
    const auto known = counts_.find(hash);
    if (known == counts_.end()) continue;
    const Count& count = known->second;
    // The same request can count a little more later: a template's date changes, or a router picks another server.
    size = {count.tokens + kMessageTokens + (count.predates_resume ? beyond_content : 0), count.tokens};
  }
  return size;
}

void TokenMeter::learn(const Conversation& conversation, const ModelInfo& model, int64_t tokens) {
  hidden_tokens_ += std::max<int64_t>(0, tokens - measure(conversation, model).bound);
  uint64_t hash = hash_of(model);
  size_t bytes = 1;
  int64_t of_text = tokens - size_of_tools(conversation.tools()).estimate;
  for (const Message& message : conversation.messages()) {
    const std::string text = message.content();
    hash = mix(hash, text);
    bytes += text.size();
    of_text -= size_beyond_content(message, model).estimate;
  }
  // A server with a prompt cache may count only the new tokens, so keep the highest count.
  counts_[hash] = {std::max(counts_[hash].tokens, tokens)};
  tokens_per_byte_ = std::clamp(static_cast<double>(of_text) / static_cast<double>(bytes), 0.2, 1.0);
}

void TokenMeter::note_resume() {
  for (auto& [hash, count] : counts_) count.predates_resume = true;
}

}  // namespace smith::agent
