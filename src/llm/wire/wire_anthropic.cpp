// Anthropic's Messages API.

#include "base/text.h"
#include "llm/wire/wire.h"

namespace smith::llm {
namespace {

constexpr const char* kAnthropicKey = "anthropic";

Json anthropic_text(const std::string& text) { return {{"type", "text"}, {"text", text}}; }

Json anthropic_image(const item::ImageFile& image) {
  return {{"type", "image"}, {"source", {{"type", "base64"}, {"media_type", image.mime_type}, {"data", image.data}}}};
}

/// An item as a block of content, or null for one that the API would refuse.
struct AnthropicBlock {
  Json operator()(const item::Text& text) const { return trim(text.text).empty() ? Json() : anthropic_text(text.text); }
  Json operator()(const item::ImageFile& image) const { return anthropic_image(image); }

  Json operator()(const item::Reasoning& reasoning) const {
    const Json& kept = member(reasoning.opaque, kAnthropicKey);
    if (kept.contains("data")) return {{"type", "redacted_thinking"}, {"data", kept["data"]}};
    if (!kept.contains("signature")) return {};
    return {{"type", "thinking"}, {"thinking", reasoning.text}, {"signature", kept["signature"]}};
  }

  Json operator()(const item::ToolCall& call) const {
    return {{"type", "tool_use"},
            {"id", call.id},
            {"name", call.name},
            {"input", parse_json(call.arguments).value_or(Json::object())}};
  }

  Json operator()(const item::ToolResult& result) const {
    const std::string text = trim(result.text).empty() ? "." : result.text;
    Json block = {{"type", "tool_result"}, {"tool_use_id", result.call_id}, {"content", text}};
    if (!result.images.empty()) block["content"] = Json::array({anthropic_text(text)});
    for (const item::ImageFile& image : result.images) block["content"].push_back(anthropic_image(image));
    // The API takes only text in a result that is marked as an error.
    if (result.is_error && result.images.empty()) block["is_error"] = true;
    return block;
  }
};

Json anthropic_message(const Message& message) {
  Json blocks = Json::array();
  for (size_t at = 0; at < message.items.size(); ++at) {
    if (Json block = std::visit(AnthropicBlock{}, message.items[at]); !block.is_null())
      blocks.push_back(std::move(block));
    // The task stays in the cache when the steps after it are shortened or summarised.
    if (at + 1 == message.stable_items && !blocks.empty()) blocks.back()["cache_control"]["type"] = "ephemeral";
  }
  if (blocks.empty()) blocks.push_back(anthropic_text("."));  // The API refuses a blank message.
  const bool is_plain = message.stable_items == 0 && blocks.size() == 1 && blocks[0].contains("text");
  return {{"role", schema::name_of(message.role)}, {"content", is_plain ? blocks[0]["text"] : blocks}};
}

Json anthropic_body(const Provider& /*provider*/, const Call& call) {
  Json body = {{"model", call.model}, {"stream", true}};
  for (const ToolDefinition& tool : call.tools)
    body["tools"].push_back(
        {{"name", tool.name}, {"description", tool.description}, {"input_schema", tool.parameters}});
  std::vector<std::string> system;
  Json messages = Json::array();
  for (const Message& message : call.messages) {
    if (message.role == Role::system) system.push_back(message.text());
    if (message.role != Role::system) messages.push_back(anthropic_message(message));
  }
  if (!system.empty()) body["system"] = join(system, "\n\n");
  body["messages"] = std::move(messages);
  body["max_tokens"] = call.cap;
  if (call.forbids_calls && !call.tools.empty()) body["tool_choice"]["type"] = "none";
  // At the top level, this caches everything up to the last message, which is what the next request starts with.
  body["cache_control"]["type"] = "ephemeral";
  if (!call.stops.empty()) body["stop_sequences"] = call.stops;
  if (call.temperature) body["temperature"] = *call.temperature;
  if (!call.reasoning_effort.empty()) body["output_config"]["effort"] = call.reasoning_effort;
  return body;
}

http::Headers anthropic_headers(const std::string& key, const Json& body) {
  // The newer API version refuses sampling parameters for every model, even one that supports them.
  const bool samples = body.contains("temperature") || body.contains("top_p") || body.contains("top_k");
  http::Headers headers{{"anthropic-version", samples ? "2023-06-01" : "2026-10-21"}};
  if (!key.empty()) headers.emplace_back("x-api-key", key);
  return headers;
}

// Each report is a running total, and leaves out what has not changed.
void take_anthropic_input(const Json& usage, Counts& counts) {
  const int64_t fresh =
      count_member(usage, "input_tokens").value_or(counts.input.value_or(0) - counts.cache_read - counts.cache_write);
  const int64_t read = count_member(usage, "cache_read_input_tokens").value_or(counts.cache_read);
  const int64_t written = count_member(usage, "cache_creation_input_tokens").value_or(counts.cache_write);
  if (fresh + read + written == 0) return;
  counts.input = fresh + read + written;
  counts.cache_read = read;
  counts.cache_write = written;
}

void take_anthropic_block(int64_t index, const Json& block, PartialResponse& partial) {
  const std::string type = string_member(block, "type");
  partial.add_text(index, string_member(block, "text"));
  if (contains(type, "thinking") || type == "signature_delta")
    partial.add_reasoning(index, string_member(block, "thinking"));
  if (type == "redacted_thinking") partial.parts[index].opaque[kAnthropicKey]["data"] = string_member(block, "data");
  if (const std::string signature = string_member(block, "signature"); !signature.empty())
    partial.parts[index].opaque[kAnthropicKey]["signature"] = signature;
  if (type == "tool_use")
    partial.add_to_call(index, string_member(block, "id"), string_member(block, "name"), member(block, "input"));
  if (partial.calls.contains(index)) partial.add_to_call(index, "", "", member(block, "partial_json"));
}

void take_anthropic_end(const Json& stop, const Json& usage, PartialResponse& partial) {
  take_anthropic_input(usage, partial.counts);
  if (std::string reason = string_member(stop, "stop_reason"); !reason.empty()) partial.finish = std::move(reason);
  if (const Json& details = member(stop, "stop_details"); string_member(details, "type") == "refusal") {
    const std::string category = string_member(details, "category");
    partial.refusal = (category.empty() ? "" : "category " + category + ". ") + string_member(details, "explanation");
  }
  if (const auto output = count_member(usage, "output_tokens")) partial.counts.output = output;
}

void take_anthropic(const Json& message, PartialResponse& partial) {
  const std::string type = string_member(message, "type");
  const int64_t index = count_member(message, "index").value_or(0);
  if (type == "message_start") {
    take_anthropic_input(member(member(message, "message"), "usage"), partial.counts);
  } else if (type == "content_block_start") {
    take_anthropic_block(index, member(message, "content_block"), partial);
  } else if (type == "content_block_delta") {
    take_anthropic_block(index, member(message, "delta"), partial);
  } else if (type == "message_delta") {
    take_anthropic_end(member(message, "delta"), member(message, "usage"), partial);
  } else if (type == "message_stop") {
    partial.ended = true;
  } else if (type == "message") {
    int64_t position = 0;
    for (const Json& block : items_member(message, "content")) take_anthropic_block(position++, block, partial);
    take_anthropic_end(message, member(message, "usage"), partial);
  }
}

}  // namespace

const Wire kAnthropicWire{"/messages", anthropic_body, anthropic_headers, take_anthropic};

}  // namespace smith::llm
