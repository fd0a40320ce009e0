#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "http/client.h"
#include "llm/wire/provider.h"
#include "protocol/model.h"

namespace smith::llm {

/// What one request asks for, independent of the wire format.
struct Call {
  std::string model;
  std::span<const Message> messages;
  int64_t cap = 0;
  std::optional<double> temperature;
  std::optional<int64_t> seed;
  std::span<const std::string_view> stops;
  std::string reasoning_effort;
  std::optional<int64_t> context_window;
  std::span<const ToolDefinition> tools;
  bool forbids_calls = false;
};

/// The token counts that a server reported.
struct Counts {
  std::optional<int64_t> input;  ///< This includes the tokens that were read from the cache and written to it.
  int64_t cache_read = 0;
  int64_t cache_write = 0;
  std::optional<int64_t> output;
  std::optional<double> cost_usd;
  bool input_is_a_bound = false;  ///< The server gave no count, so any of the input may have been written to a cache.
};

/// What has arrived of a response so far, independent of the wire format.
struct PartialResponse {
  /// A block of text or of reasoning.
  struct Part {
    bool is_reasoning = false;
    std::string text;
    Json opaque;  ///< See "protocol/item.h".
  };
  /// The positions of the parts in a format that has one of each, before its calls.
  static constexpr int64_t kReasoning = -2;
  static constexpr int64_t kText = -1;

  std::string text;       ///< Of all parts.
  std::string reasoning;  ///< Of all parts.
  // The keys of these two are positions in the reply.
  std::map<int64_t, Part> parts;
  std::map<int64_t, item::ToolCall> calls;
  std::string finish;   ///< The server's own word for why it stopped.
  std::string refusal;  ///< Why the model declined to answer, where the server says.
  Counts counts;
  Json error;                 ///< The message that reported a failure, if one did.
  bool ended = false;         ///< Nothing more will follow.
  int64_t listed_tokens = 0;  ///< Output tokens that the server named one by one.
  /// The last piece of text, trimmed. Only the Ollama format sets this and the next member.
  std::string last_piece;
  int repeats_of_piece = 0;
  bool cuts_prompts = false;  ///< Whether the server is of a kind that silently truncates a long prompt.

  /// The size of the text, reasoning and tool calls. No tokenizer makes more than one token per byte.
  [[nodiscard]] size_t output_bytes() const { return text.size() + reasoning.size() + refusal.size() + call_bytes_; }
  void add_text(int64_t index, std::string_view piece);
  void add_reasoning(int64_t index, std::string_view piece);
  void add_to_call(int64_t index, std::string_view id, std::string_view name, const Json& arguments);

 private:
  size_t call_bytes_ = 0;
};

/// One API's format. It holds no state.
struct Wire {
  std::string_view path;
  Json (*body)(const Provider& provider, const Call& call);
  http::Headers (*headers)(const std::string& key, const Json& body);
  /// Adds one event of a stream, or a whole response, to `partial`. It accepts any JSON.
  void (*take)(const Json& message, PartialResponse& partial);
};

extern const Wire kChatWire;
extern const Wire kAnthropicWire;
extern const Wire kResponsesWire;
extern const Wire kOllamaWire;
/// Ollama's API with a prompt that we format as ChatML. A last message from the assistant is left open, as a prefill.
extern const Wire kOllamaChatMlWire;
const Wire& wire_of(Api api);

/// {"role": ..., "content": ...}, as most APIs take a message of text.
Json plain_message(Role role, std::string text);
/// {"name": ..., "description": ..., "parameters": ...}, as most APIs take a tool.
Json function_of(const ToolDefinition& tool);
std::string data_url(const item::ImageFile& image);
/// The member `key`, if it is a plausible token count.
std::optional<int64_t> count_member(const Json& value, std::string_view key);
/// The items of the member `key`: none where it is no array.
std::span<const Json> items_member(const Json& value, std::string_view key);
http::Headers bearer_headers(const std::string& key, const Json& body);

}  // namespace smith::llm
