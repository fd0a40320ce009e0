// OpenAI's Chat Completions API, as it is implemented by the many servers that copy it.

#include <algorithm>

#include "llm/wire/wire.h"

namespace smith::llm {
namespace {

Json chat_body(const Provider& provider, const Call& call) {
  Json body = {{"model", call.model}, {"messages", Json::array()}, {"stream", true}};
  for (const Message& message : call.messages) body["messages"].push_back(plain_message(message.role, message.text()));
  body[provider.cap_field] = call.cap;
  if (provider.ask_for_usage) body["stream_options"]["include_usage"] = true;
  if (call.temperature) body["temperature"] = *call.temperature;
  if (!call.stops.empty()) body["stop"] = call.stops;
  if (call.seed) body[provider.seed_field] = *call.seed;
  if (!call.reasoning_effort.empty()) body["reasoning_effort"] = call.reasoning_effort;
  if (!provider.ask_for_cache.empty() && call.model.starts_with(provider.ask_for_cache)) {
    body["cache_control"]["type"] = "ephemeral";
  }
  return body;
}

std::optional<double> dollars_member(const Json& value, std::string_view key) {
  const Json& found = member(value, key);
  return found.is_number() && found >= 0 ? std::optional(found.get<double>()) : std::nullopt;
}

std::optional<double> chat_cost(const Json& usage) {
  const std::optional<double> cost = dollars_member(usage, "cost");
  if (member(usage, "is_byok") != true) return cost;
  // With the user's own key for the upstream provider, OpenRouter's cost is only its fee.
  const auto upstream = dollars_member(member(usage, "cost_details"), "upstream_inference_cost");
  return upstream ? std::optional(*upstream + cost.value_or(0)) : std::nullopt;
}

void take_chat_usage(const Json& usage, Counts& counts) {
  // No prompt is empty, so a server that says 0 did not count.
  const int64_t input = count_member(usage, "prompt_tokens").value_or(0);
  if (input == 0) return;
  counts.input = input;
  counts.output = count_member(usage, "completion_tokens");
  // Gemini counts reasoning tokens only in the total.
  if (const auto total = count_member(usage, "total_tokens"); total && *total - input > counts.output.value_or(0)) {
    counts.output = *total - input;
  }
  const Json& details = member(usage, "prompt_tokens_details");
  counts.cache_read =
      count_member(details, "cached_tokens").value_or(count_member(usage, "prompt_cache_hit_tokens").value_or(0));
  counts.cache_write = count_member(details, "cache_write_tokens").value_or(0);
  if (const auto cost = chat_cost(usage)) counts.cost_usd = cost;
}

void take_chat_delta(const Json& delta, PartialResponse& partial) {
  const std::string reasoning = string_member(delta, "reasoning_content");
  partial.reasoning += reasoning.empty() ? string_member(delta, "reasoning") : reasoning;
  partial.text += string_member(delta, "content");
  partial.refusal += string_member(delta, "refusal");
  for (const Json& part : items_member(delta, "content")) {
    partial.text += string_member(part, "text");
    for (const Json& thought : items_member(part, "thinking")) partial.reasoning += string_member(thought, "text");
  }
  for (const Json& call : items_member(delta, "tool_calls")) {
    const Json& function = member(call, "function");
    const std::string name = string_member(function, "name");
    // Without an index, a name begins the next call.
    const int64_t guess = std::ssize(partial.calls) - (name.empty() ? 1 : 0);
    partial.add_to_call(count_member(call, "index").value_or(guess), name, member(function, "arguments"));
  }
}

void take_chat(const Json& message, PartialResponse& partial) {
  const Json& groq = member(message, "x_groq");
  take_chat_usage(member(groq, "usage"), partial.counts);
  take_chat_usage(member(message, "usage"), partial.counts);
  if (!member(groq, "error").empty()) partial.error = groq;
  if (string_member(message, "object") == "error") partial.error = message;
  if (string_member(message, "system_fingerprint") == "fp_ollama") partial.cuts_prompts = true;

  const std::span<const Json> choices = items_member(message, "choices");
  if (choices.empty()) return;
  const Json& choice = choices.front();
  take_chat_delta(member(choice, member(choice, "delta").is_object() ? "delta" : "message"), partial);
  if (!member(choice, "error").empty()) partial.error = choice;
  if (std::string finish = string_member(choice, "finish_reason"); !finish.empty()) {
    partial.finish = std::move(finish);
  }
  // Azure names the filters that ended the reply.
  for (const auto& filter : member(choice, "content_filter_results").items()) {
    if (member(filter.value(), "filtered") == true) partial.refusal += "category " + filter.key() + ". ";
  }
}

}  // namespace

const Wire kChatWire{"/chat/completions", chat_body, bearer_headers, take_chat};

}  // namespace smith::llm
