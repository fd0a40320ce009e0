#include "agent/context/token_meter.h"

#include <algorithm>
#include <cmath>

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

Size TokenMeter::measure(std::span<const Message> messages, const ModelInfo& model) const {
  Size size{kTemplateTokens + hidden_tokens_, 0};
  uint64_t hash = hash_of(model);
  for (const Message& message : messages) {
    const std::string text = message.text();
    hash = mix(hash, text);
    const int64_t bytes = std::ssize(text);
    size.bound += bytes + kMessageTokens;
    size.estimate += std::llround(static_cast<double>(bytes) * tokens_per_byte_) + kMessageTokens / 4;
    // The same request can count a little more later: a template's date changes, or a router picks another server.
    if (const auto known = counts_.find(hash); known != counts_.end())
      size = {known->second + kMessageTokens, known->second};
  }
  return size;
}

void TokenMeter::learn(std::span<const Message> messages, const ModelInfo& model, int64_t tokens) {
  hidden_tokens_ += std::max<int64_t>(0, tokens - measure(messages, model).bound);
  uint64_t hash = hash_of(model);
  size_t bytes = 1;
  for (const Message& message : messages) {
    const std::string text = message.text();
    hash = mix(hash, text);
    bytes += text.size();
  }
  // A server with a prompt cache may count only the new tokens, so keep the highest count.
  counts_[hash] = std::max(counts_[hash], tokens);
  tokens_per_byte_ = std::clamp(static_cast<double>(tokens) / static_cast<double>(bytes), 0.2, 1.0);
}

}  // namespace smith::agent
