#include "mcp/protocol.h"

namespace smith::mcp {

const KindNames& names_for(Kind kind) {
  static constexpr std::array<KindNames, 4> kNames{{
      {"tools", "tools/list", "tools", "name", "tools/call", "name"},
      {"resources", "resources/list", "resources", "uri", "resources/read", "uri"},
      {"resources", "resources/templates/list", "resourceTemplates", "uriTemplate", "resources/read", "uri"},
      {"prompts", "prompts/list", "prompts", "name", "prompts/get", "name"},
  }};
  return kNames.at(static_cast<size_t>(kind));
}

const Json& meta_of(const Message& request, std::string_view key) {
  return member(member(request.params, "_meta"), key);
}

bool is_modern(const Message& request) {
  return !meta_of(request, kVersionKey).is_null() || request.method == "server/discover";
}

bool runs_handler(const Message& request) {
  return std::ranges::any_of(kKinds, [&](Kind kind) { return request.method == names_for(kind).use_method; });
}

std::optional<Message> cancellation_of(const Message& request) {
  if (request.method == "initialize" || request.method == "server/discover") return {};
  return Message{.method = "notifications/cancelled", .params = {{"requestId", request.id}}};
}

Json cancelled_id(const Message& notification) {
  return notification.method == "notifications/cancelled" ? member(notification.params, "requestId") : Json();
}

Json answer_server(const Message& request) {
  if (request.method == "ping") return rpc::result_response(request.id, Json::object());
  return rpc::error_response(request.id, rpc::kUnknownMethod, "this client serves only ping");
}

Json implementation(std::string_view name) { return {{"name", name}, {"version", SMITH_VERSION}}; }

const Json& arguments_of(const Json& params) {
  static const Json none = Json::object();
  const Json& arguments = member(params, "arguments");
  return arguments.is_null() ? none : arguments;
}

Json text_result(std::string_view text) { return {{"content", Json::array({{{"type", "text"}, {"text", text}}})}}; }

}  // namespace smith::mcp
