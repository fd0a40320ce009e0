#include "mcp/transport.h"

namespace smith::mcp {

Json answer_server(const Message& request) {
  if (request.method == "ping") return result_response(request.id, Json::object());
  return error_response(request.id, kUnknownMethod, "this client serves only ping");
}

std::optional<Message> cancellation_of(const Message& request) {
  if (request.method == "initialize" || request.method == "server/discover") return {};
  return Message{.method = "notifications/cancelled", .params = {{"requestId", request.id}}};
}

}  // namespace smith::mcp
