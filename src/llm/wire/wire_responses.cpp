// OpenAI's Responses API, with nothing stored on the server: the reasoning comes to us encrypted, and we send it back.

#include <algorithm>

#include "llm/wire/wire.h"

namespace smith::llm {
namespace {

constexpr const char* kResponsesKey = "responses";

Json responses_text(const std::string& text) { return {{"type", "input_text"}, {"text", text}}; }

/// A string, unless there are images.
Json responses_content(const std::string& text, const std::vector<item::ImageFile>& images) {
  if (images.empty()) return text;
  Json parts = Json::array({responses_text(text)});
  for (const item::ImageFile& image : images)
    parts.push_back({{"type", "input_image"}, {"image_url", data_url(image)}, {"detail", "auto"}});
  return parts;
}

Json responses_output_message(const item::Text& text, bool keeps_id) {
  const Json& kept = member(text.opaque, kResponsesKey);
  Json message = plain_message(Role::assistant, text.text);
  if (keeps_id && kept.contains("id")) {
    const Json part = {{"type", "output_text"}, {"text", text.text}, {"annotations", Json::array()}};
    message.update(
        {{"type", "message"}, {"id", kept["id"]}, {"status", "completed"}, {"content", Json::array({part})}});
  }
  if (kept.contains("phase")) message["phase"] = kept["phase"];
  return message;
}

// The server refuses an item's id without the reasoning that led to it, and reasoning with no item after it.
void add_responses_reply(std::span<const Item> items, Json& input) {
  const auto is_reasoning = [](const Item& each) { return std::holds_alternative<item::Reasoning>(each); };
  while (!items.empty() && is_reasoning(items.back())) items = items.first(items.size() - 1);
  const bool is_whole = std::ranges::none_of(
      items, [&](const Item& each) { return is_reasoning(each) && !opaque_of(each).contains(kResponsesKey); });
  for (const Item& each : items) {
    const Json& kept = member(opaque_of(each), kResponsesKey);
    if (is_reasoning(each) && is_whole) input.push_back(kept);
    if (const auto* text = std::get_if<item::Text>(&each)) input.push_back(responses_output_message(*text, is_whole));
    if (const auto* call = std::get_if<item::ToolCall>(&each)) {
      input.push_back(
          {{"type", "function_call"}, {"call_id", call->id}, {"name", call->name}, {"arguments", call->arguments}});
      if (is_whole && kept.contains("id")) input.back()["id"] = kept["id"];
    }
  }
}

Json responses_body(const Provider& /*provider*/, const Call& call) {
  Json body = {{"model", call.model}, {"stream", true}, {"store", false}};
  body["include"] = Json::array({"reasoning.encrypted_content"});
  for (const ToolDefinition& tool : call.tools) {
    Json& added = body["tools"].emplace_back(function_of(tool));
    added.update({{"type", "function"}, {"strict", false}});
  }
  Json input = Json::array();
  for (const Message& message : call.messages) {
    if (message.role == Role::assistant) {
      add_responses_reply(message.items, input);
      continue;
    }
    const std::vector<item::ToolResult> results = items_of<item::ToolResult>(message.items);
    for (const item::ToolResult& result : results) {
      input.push_back({{"type", "function_call_output"},
                       {"call_id", result.call_id},
                       {"output", responses_content(result.text, result.images)}});
    }
    if (results.size() == message.items.size()) continue;
    input.push_back({{"role", schema::name_of(message.role)},
                     {"content", responses_content(message.text(), items_of<item::ImageFile>(message.items))}});
  }
  body["input"] = std::move(input);
  body["max_output_tokens"] = call.cap;
  if (call.forbids_calls && !call.tools.empty()) body["tool_choice"] = "none";
  if (call.temperature) body["temperature"] = *call.temperature;
  if (!call.reasoning_effort.empty()) body["reasoning"]["effort"] = call.reasoning_effort;
  return body;
}

/// The members of `item` that have one of `names` and are not null, as an item's opaque data.
Json responses_opaque(const Json& item, std::initializer_list<const char*> names) {
  Json kept = Json::object();
  for (const char* name : names)
    if (!member(item, name).is_null()) kept[name] = member(item, name);
  return {{kResponsesKey, std::move(kept)}};
}

/// What `whole` has beyond the pieces of it that were streamed.
std::string unstreamed(const std::string& whole, const std::string& streamed) {
  return whole.starts_with(streamed) ? whole.substr(streamed.size()) : "";
}

/// Takes an item in its final form. It may have been taken before.
void take_responses_item(int64_t index, const Json& output, PartialResponse& partial) {
  const std::string type = string_member(output, "type");
  std::string text;
  for (const char* list : {"summary", "content"})
    for (const Json& part : items_member(output, list)) text += string_member(part, "text");
  if (type == "function_call") {
    const std::string streamed = partial.calls.contains(index) ? partial.calls[index].arguments : "";
    partial.add_to_call(index, string_member(output, "call_id"), string_member(output, "name"),
                        unstreamed(string_member(output, "arguments"), streamed));
    if (partial.calls.contains(index)) partial.calls[index].opaque = responses_opaque(output, {"id"});
  } else if (type == "message") {
    partial.add_text(index, unstreamed(text, partial.parts[index].text));
    partial.parts[index].opaque = responses_opaque(output, {"id", "phase"});
    for (const Json& part : items_member(output, "content"))
      if (part.contains("refusal")) partial.refusal = string_member(part, "refusal");
  } else if (type == "reasoning") {
    partial.add_reasoning(index, unstreamed(text, partial.parts[index].text));
    // With nothing stored, an id alone stands for nothing.
    const bool has_content =
        !string_member(output, "encrypted_content").empty() || !items_member(output, "content").empty();
    if (has_content && partial.parts[index].opaque.is_null())
      partial.parts[index].opaque =
          responses_opaque(output, {"type", "id", "summary", "content", "encrypted_content", "status"});
  }
}

void take_responses_end(const Json& response, PartialResponse& partial) {
  int64_t index = 0;
  for (const Json& output : items_member(response, "output")) take_responses_item(index++, output, partial);
  const Json& usage = member(response, "usage");
  if (const auto input = count_member(usage, "input_tokens"); input > 0) {
    const Json& details = member(usage, "input_tokens_details");
    partial.counts = {.input = input,
                      .cache_read = count_member(details, "cached_tokens").value_or(0),
                      .cache_write = count_member(details, "cache_write_tokens").value_or(0),
                      .output = count_member(usage, "output_tokens")};
  }
  const std::string status = string_member(response, "status");
  const bool was_filtered = string_member(member(response, "incomplete_details"), "reason") == "content_filter";
  partial.finish = status == "completed"    ? status
                   : status != "incomplete" ? "error"
                   : was_filtered           ? "content_filter"
                                            : "length";
  if (!member(response, "error").empty()) partial.error = {{"error", member(response, "error")}};
  partial.ended = true;
}

void take_responses(const Json& message, PartialResponse& partial) {
  const std::string type = string_member(message, "type");
  const int64_t index = count_member(message, "output_index").value_or(0);
  const Json& output = member(message, "item");
  if (type == "response.output_text.delta") {
    partial.add_text(index, string_member(message, "delta"));
  } else if (type == "response.reasoning_summary_text.delta" || type == "response.reasoning_text.delta") {
    partial.add_reasoning(index, string_member(message, "delta"));
  } else if (type == "response.function_call_arguments.delta") {
    partial.add_to_call(index, "", "", string_member(message, "delta"));
  } else if (type == "response.output_item.added" && string_member(output, "type") == "function_call") {
    partial.add_to_call(index, string_member(output, "call_id"), string_member(output, "name"), Json());
  } else if (type == "response.output_item.added" && string_member(output, "type") == "reasoning") {
    partial.add_reasoning(index, "");
  } else if (type == "response.output_item.done") {
    take_responses_item(index, output, partial);
  } else if (type == "response.completed" || type == "response.incomplete" || type == "response.failed") {
    take_responses_end(member(message, "response"), partial);
  } else if (type == "error") {
    partial.error = message;
  } else if (string_member(message, "object") == "response") {
    take_responses_end(message, partial);
  }
}

}  // namespace

const Wire kResponsesWire{"/responses", responses_body, bearer_headers, take_responses};

}  // namespace smith::llm
