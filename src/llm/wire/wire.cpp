#include "llm/wire/wire.h"

namespace smith::llm {

void PartialResponse::add_text(int64_t index, std::string_view piece) {
  if (piece.empty()) return;
  text += piece;
  parts[index].text += piece;
}

void PartialResponse::add_reasoning(int64_t index, std::string_view piece) {
  reasoning += piece;
  parts[index].is_reasoning = true;
  parts[index].text += piece;
}

void PartialResponse::add_to_call(int64_t index, std::string_view id, std::string_view name, const Json& arguments) {
  const std::string piece = arguments.is_string() ? arguments.get<std::string>()
                            : arguments.empty()   ? ""
                                                  : to_text(arguments);
  if (name.empty() && piece.empty()) return;
  item::ToolCall& call = calls[index];
  if (call.id.empty()) call.id = id;
  if (call.name.empty()) {
    call.name = name;
    call_bytes_ += name.size();
  }
  call.arguments += piece;
  call_bytes_ += piece.size();
}

const Wire& wire_of(Api api) {
  if (api == Api::responses) return kResponsesWire;
  return api == Api::anthropic ? kAnthropicWire : api == Api::ollama ? kOllamaWire : kChatWire;
}

Json plain_message(Role role, std::string text) {
  return {{"role", schema::name_of(role)}, {"content", std::move(text)}};
}

Json function_of(const ToolDefinition& tool) {
  return {{"name", tool.name}, {"description", tool.description}, {"parameters", tool.parameters}};
}

std::string data_url(const item::ImageFile& image) { return "data:" + image.mime_type + ";base64," + image.data; }

std::optional<int64_t> count_member(const Json& value, std::string_view key) {
  const Json& found = member(value, key);
  if (!found.is_number()) return std::nullopt;
  const auto number = found.get<double>();
  return number >= 0 && number <= 1e12 ? std::optional(static_cast<int64_t>(number)) : std::nullopt;
}

std::span<const Json> items_member(const Json& value, std::string_view key) {
  const Json& found = member(value, key);
  if (!found.is_array()) return {};
  return found.get_ref<const Json::array_t&>();
}

http::Headers bearer_headers(const std::string& key, const Json& /*body*/) {
  if (key.empty()) return {};
  return {{"Authorization", "Bearer " + key}};
}

}  // namespace smith::llm
