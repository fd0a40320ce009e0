// Ollama's own API: the only one of its three that can be told not to cut a long prompt.

#include "llm/wire.h"

namespace smith::llm {
namespace {

Json ollama_body(const Provider& /*provider*/, const Call& call) {
  Json body = {
      {"model", call.model}, {"messages", Json::array()}, {"stream", true}, {"truncate", false}, {"shift", false}};
  for (const Message& message : call.messages) body["messages"].push_back(schema::write(message));
  if (!call.reasoning_effort.empty()) {
    body["think"] = call.reasoning_effort == "none" ? Json(false) : Json(call.reasoning_effort);
  }
  Json& options = body["options"];
  options["num_predict"] = call.cap;
  if (call.temperature) options["temperature"] = *call.temperature;
  if (!call.stop.empty()) options["stop"] = Json::array({call.stop});
  if (call.seed) options["seed"] = *call.seed;
  if (call.context_window) options["num_ctx"] = *call.context_window;
  return body;
}

void take_ollama(const Json& message, Transcript& transcript) {
  const Json& said = member(message, "message");
  transcript.text += string_member(said, "content");
  transcript.reasoning += string_member(said, "thinking");
  transcript.listed_tokens += std::ssize(items_member(message, "logprobs"));
  for (const Json& call : items_member(said, "tool_calls")) {
    const Json& function = member(call, "function");
    transcript.add_to_call(std::ssize(transcript.calls), string_member(function, "name"),
                           member(function, "arguments"));
  }
  if (member(message, "done") != true) return;
  transcript.ended = true;
  transcript.finish = string_member(message, "done_reason");
  if (const auto input = count_member(message, "prompt_eval_count"); input > 0) {
    transcript.counts.input = input;
    transcript.counts.output = count_member(message, "eval_count");
  }
}

}  // namespace

const Wire kOllamaWire{"/api/chat", ollama_body, bearer_headers, take_ollama};

}  // namespace smith::llm
