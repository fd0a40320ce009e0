// Ollama's native API. Of the three APIs that Ollama serves, only this one can be told not to truncate a long prompt.

#include "base/text.h"
#include "llm/wire/wire.h"

namespace smith::llm {
namespace {

Json ollama_settings(const Call& call) {
  Json body = {{"model", call.model}, {"stream", true}, {"truncate", false}, {"shift", false}};
  if (!call.reasoning_effort.empty()) {
    body["think"] = call.reasoning_effort == "none" ? Json(false) : Json(call.reasoning_effort);
  }
  Json& options = body["options"];
  options["num_predict"] = call.cap;
  if (call.temperature) options["temperature"] = *call.temperature;
  if (!call.stops.empty()) options["stop"] = call.stops;
  if (call.seed) options["seed"] = *call.seed;
  if (call.context_window) options["num_ctx"] = *call.context_window;
  return body;
}

void add_ollama_message(const Message& message, Json& all) {
  const std::vector<item::ToolResult> results = items_of<item::ToolResult>(message.items);
  for (const item::ToolResult& result : results)
    all.push_back({{"role", "tool"}, {"tool_call_id", result.call_id}, {"content", result.text}});
  const std::vector<item::ImageFile> images = message.images();
  if (!results.empty() && results.size() == message.items.size() && images.empty()) return;
  Json& added = all.emplace_back(plain_message(message.role, message.text()));
  for (const item::ImageFile& image : images) added["images"].push_back(image.data);
  if (std::string thinking = joined_text<item::Reasoning>(message.items); !thinking.empty())
    added["thinking"] = std::move(thinking);
  for (const item::ToolCall& call : items_of<item::ToolCall>(message.items)) {
    const Json arguments = parse_json(call.arguments).value_or(Json::object());
    added["tool_calls"].push_back({{"id", call.id}, {"function", {{"name", call.name}, {"arguments", arguments}}}});
  }
}

Json ollama_body(const Provider& /*provider*/, const Call& call) {
  Json body = ollama_settings(call);
  // This API cannot define tools and forbid their use.
  for (const ToolDefinition& tool : call.tools.first(call.forbids_calls ? 0 : call.tools.size()))
    body["tools"].push_back({{"type", "function"}, {"function", function_of(tool)}});
  Json& messages = body["messages"] = Json::array();
  for (const Message& message : call.messages) add_ollama_message(message, messages);
  return body;
}

Json ollama_chatml_body(const Provider& /*provider*/, const Call& call) {
  std::string prompt;
  for (const Message& message : call.messages) {
    // ChatML's markers in a message's text must not be able to end that message.
    prompt += fmt::format("{}<|im_start|>{}\n{}", prompt.empty() ? "" : "<|im_end|>\n",
                          names_of(message.role)[static_cast<size_t>(message.role)],
                          replace_all(message.text(), "<|im_", "< im_"));
  }
  if (call.messages.empty() || call.messages.back().role != Role::assistant)
    prompt += "<|im_end|>\n<|im_start|>assistant\n";
  Json body = ollama_settings(call);
  body["raw"] = true;
  body["prompt"] = std::move(prompt);
  return body;
}

void take_ollama(const Json& message, PartialResponse& partial) {
  const Json& said = member(message, "message");
  const std::string piece = string_member(said, "content") + string_member(message, "response");
  partial.add_text(PartialResponse::kText, piece);
  partial.repeats_of_piece = !piece.empty() && trim(piece) == partial.last_piece ? partial.repeats_of_piece + 1 : 0;
  partial.last_piece = trim(piece);
  if (const std::string thinking = string_member(said, "thinking"); !thinking.empty())
    partial.add_reasoning(PartialResponse::kReasoning, thinking);
  partial.listed_tokens += std::ssize(items_member(message, "logprobs"));
  for (const Json& call : items_member(said, "tool_calls")) {
    const Json& function = member(call, "function");
    partial.add_to_call(std::ssize(partial.calls), string_member(call, "id"), string_member(function, "name"),
                        member(function, "arguments"));
  }
  if (member(message, "done") != true) return;
  partial.ended = true;
  partial.finish = string_member(message, "done_reason");
  if (const auto input = count_member(message, "prompt_eval_count"); input > 0) {
    partial.counts.input = input;
    partial.counts.output = count_member(message, "eval_count");
  }
}

}  // namespace

const Wire kOllamaWire{"/api/chat", ollama_body, bearer_headers, take_ollama};
const Wire kOllamaChatMlWire{"/api/generate", ollama_chatml_body, bearer_headers, take_ollama};

}  // namespace smith::llm
