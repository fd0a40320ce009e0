#include "llm/wire/counting.h"

#include "llm/wire/wire.h"

namespace smith::llm {
namespace {

/// The routes refuse the fields that are only about the reply.
Json only_fields(const Json& body, std::initializer_list<const char*> names) {
  Json kept = Json::object();
  for (const char* name : names)
    if (body.contains(name)) kept[name] = body[name];
  return kept;
}

}  // namespace

std::optional<CountRequest> count_request_for(const Provider& provider, const std::string& base_path,
                                              const Json& body) {
  if (provider.api == Api::anthropic) {
    return CountRequest{
        base_path + "/messages/count_tokens",
        only_fields(body, {"model", "system", "messages", "tools", "tool_choice", "thinking", "output_config"})};
  }
  if (provider.api == Api::responses) {
    return CountRequest{
        base_path + "/responses/input_tokens",
        only_fields(body, {"model", "instructions", "input", "tools", "tool_choice", "reasoning", "text"})};
  }
  if (provider.api != Api::chat || !provider.count_path.starts_with('/')) return std::nullopt;
  return CountRequest{provider.count_path, only_fields(body, {"model", "messages", "tools", "tool_choice",
                                                              "chat_template_kwargs", "reasoning_effort"})};
}

// vLLM has the second name.
std::optional<int64_t> count_in_answer(const Json& answer) {
  return count_member(answer, answer.contains("input_tokens") ? "input_tokens" : "count");
}

}  // namespace smith::llm
