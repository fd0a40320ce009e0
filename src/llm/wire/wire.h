#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "http/client.h"
#include "llm/wire/provider.h"
#include "protocol/model.h"

namespace smith::llm {

/// What one request asks for, in no format yet.
struct Call {
  std::string model;
  std::span<const Message> messages;
  int64_t cap = 0;
  std::optional<double> temperature;
  std::optional<int64_t> seed;
  std::span<const std::string_view> stops;
  std::string reasoning_effort;
  std::optional<int64_t> context_window;
};

/// A server's own counts.
struct Counts {
  std::optional<int64_t> input;  ///< The next two included.
  int64_t cache_read = 0;
  int64_t cache_write = 0;
  std::optional<int64_t> output;
  std::optional<double> cost_usd;
  bool input_is_a_bound = false;  ///< The server gave no count, so any of the input may have been written to a cache.
};

/// What a response has said so far, in no format any more.
struct PartialResponse {
  std::string text;
  std::string reasoning;
  std::map<int64_t, item::ToolCall> calls;
  std::string finish;  ///< The server's own word for why it stopped.
  Counts counts;
  Json error;                 ///< The message that reported a failure, if one did.
  bool ended = false;         ///< Nothing more will follow.
  int64_t listed_tokens = 0;  ///< Output tokens that the server named one by one.
  std::string last_piece;     ///< Trimmed. Only Ollama's format keeps this and the next.
  int repeats_of_piece = 0;
  bool cuts_prompts = false;  ///< The server has shown itself to be one that shortens a long prompt in silence.

  /// The bytes of text, reasoning and calls. No tokenizer makes more tokens of them than that.
  [[nodiscard]] size_t output_bytes() const { return text.size() + reasoning.size() + call_bytes_; }
  void add_to_call(int64_t index, std::string_view name, const Json& arguments);

 private:
  size_t call_bytes_ = 0;
};

/// One API's format. It holds no state.
struct Wire {
  std::string_view path;
  Json (*body)(const Provider& provider, const Call& call);
  http::Headers (*headers)(const std::string& key, const Json& body);
  /// Takes one event of a stream, or a whole response. It accepts any JSON.
  void (*take)(const Json& message, PartialResponse& partial);
};

extern const Wire kChatWire;
extern const Wire kAnthropicWire;
extern const Wire kOllamaWire;
/// Ollama's too, for a model that is known to take ChatML. It leaves a last message of the assistant's open.
extern const Wire kOllamaChatMlWire;
const Wire& wire_of(Api api);

/// {"role": ..., "content": ...}, as most APIs take a message of text.
Json plain_message(Role role, std::string text);
/// The member `key`, where it is a believable count.
std::optional<int64_t> count_member(const Json& value, std::string_view key);
/// The items of the member `key`: none where it is no array.
std::span<const Json> items_member(const Json& value, std::string_view key);
http::Headers bearer_headers(const std::string& key, const Json& body);

}  // namespace smith::llm
