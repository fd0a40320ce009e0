// OpenAI's Chat Completions API, as it is implemented by the many servers that copy it.

#include <algorithm>

#include "base/text.h"
#include "llm/wire/chat_messages.h"
#include "llm/wire/wire.h"

namespace smith::llm {
namespace {

Json chat_body(const Provider& provider, const Call& call) {
  Json body = {{"model", call.model}, {"stream", true}};
  for (const ToolDefinition& tool : call.tools)
    body["tools"].push_back({{"type", "function"}, {"function", function_of(tool)}});
  body["messages"] = chat_messages(provider, call);
  if (call.forbids_calls && !call.tools.empty()) body["tool_choice"] = "none";
  body[provider.cap_field] = call.cap;
  if (provider.ask_for_usage) body["stream_options"]["include_usage"] = true;
  if (call.temperature) body["temperature"] = *call.temperature;
  if (!call.stops.empty()) body["stop"] = call.stops;
  if (call.seed) body[provider.seed_field] = *call.seed;
  if (!call.reasoning_effort.empty()) body["reasoning_effort"] = call.reasoning_effort;
  if (provider.caches_only_if_asked(call.model)) body["cache_control"]["type"] = "ephemeral";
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

/// What is kept of the reply's reasoning besides its text.
Json& chat_reasoning(PartialResponse& partial) {
  partial.add_reasoning(PartialResponse::kReasoning, "");
  return partial.parts[PartialResponse::kReasoning].opaque[kChatKey];
}

void take_chat_reasoning(const char* field, const std::string& piece, PartialResponse& partial) {
  if (piece.empty()) return;
  partial.add_reasoning(PartialResponse::kReasoning, piece);
  chat_reasoning(partial)["field"] = field;
}

// OpenRouter streams an entry of text in pieces, the last of which has its signature. It must go back whole.
void take_reasoning_detail(const Json& piece, bool is_streamed, PartialResponse& partial) {
  if (!piece.is_object()) return;
  Json& details = chat_reasoning(partial)["members"]["reasoning_details"];
  const std::string type = string_member(piece, "type");
  const char* field = type == "reasoning.summary" ? "summary" : "text";
  const bool goes_on = is_streamed && !details.empty() && string_member(details.back(), "type") == type &&
                       (type == "reasoning.text" || type == "reasoning.summary") &&
                       (string_member(details.back(), "signature").empty() || string_member(piece, field).empty());
  if (!goes_on) return details.push_back(piece);
  for (const auto& each : piece.items()) {
    Json& known = details.back()[each.key()];
    if (each.key() == field && known.is_string()) {
      known.get_ref<std::string&>() += string_member(piece, field);
    } else if (known.is_null() || (known.is_string() && known.get_ref<const std::string&>().empty())) {
      known = each.value();
    }
  }
}

/// The position of the call that a piece belongs to. Gemini gives no index, or gives each call the same.
int64_t position_of_call(const Json& piece, const PartialResponse& partial) {
  const std::optional<int64_t> index = count_member(piece, "index");
  const std::string id = string_member(piece, "id");
  const bool has_name = !string_member(member(piece, "function"), "name").empty();
  const int64_t last = partial.calls.empty() ? -1 : partial.calls.rbegin()->first;
  if (!index) return has_name ? last + 1 : std::max<int64_t>(last, 0);
  const auto known = partial.calls.find(*index);
  // A later piece of a call may bring a new id, but it follows arguments that are not yet whole.
  const bool is_another = known != partial.calls.end() && has_name && !id.empty() && known->second.id != id &&
                          parse_json(known->second.arguments).has_value();
  return is_another ? last + 1 : *index;
}

void take_chat_delta(const Json& delta, bool is_streamed, PartialResponse& partial) {
  const char* field = string_member(delta, "reasoning_content").empty() ? "reasoning" : "reasoning_content";
  take_chat_reasoning(field, string_member(delta, field), partial);
  for (const Json& piece : items_member(delta, "reasoning_details")) take_reasoning_detail(piece, is_streamed, partial);
  if (const Json& extra = member(delta, "extra_content"); contains(to_text(extra), "signature"))
    chat_reasoning(partial)["members"]["extra_content"] = extra;
  partial.add_text(PartialResponse::kText, string_member(delta, "content"));
  partial.refusal += string_member(delta, "refusal");
  for (const Json& part : items_member(delta, "content")) {
    partial.add_text(PartialResponse::kText, string_member(part, "text"));
    for (const Json& thought : items_member(part, "thinking"))
      take_chat_reasoning("content", string_member(thought, "text"), partial);
  }
  for (const Json& call : items_member(delta, "tool_calls")) {
    const Json& function = member(call, "function");
    const int64_t position = position_of_call(call, partial);
    partial.add_to_call(position, string_member(call, "id"), string_member(function, "name"),
                        member(function, "arguments"));
    // This is where Gemini puts its thought signature.
    if (const Json& extra = member(call, "extra_content"); !extra.empty() && partial.calls.contains(position))
      partial.calls[position].opaque[kChatKey]["extra_content"] = extra;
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
  const bool is_streamed = member(choice, "delta").is_object();
  take_chat_delta(member(choice, is_streamed ? "delta" : "message"), is_streamed, partial);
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
