// Anthropic's Messages API.

#include "base/text.h"
#include "llm/wire/wire.h"

namespace smith::llm {
namespace {

Json anthropic_body(const Provider& /*provider*/, const Call& call) {
  Json body = {{"model", call.model}, {"max_tokens", call.cap}, {"stream", true}};
  std::vector<std::string> system;
  Json messages = Json::array();
  for (const Message& message : call.messages) {
    if (message.role == Role::system) {
      system.push_back(message.text());
    } else {
      // The API refuses a blank message.
      messages.push_back(plain_message(message.role, trim(message.text()).empty() ? "." : message.text()));
    }
  }
  if (!system.empty()) body["system"] = join(system, "\n\n");
  body["messages"] = std::move(messages);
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
  partial.text += string_member(block, "text");
  partial.reasoning += string_member(block, "thinking");
  const bool begins_call = string_member(block, "type") == "tool_use";
  if (begins_call) partial.add_to_call(index, string_member(block, "name"), member(block, "input"));
  if (partial.calls.contains(index)) partial.add_to_call(index, "", member(block, "partial_json"));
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
