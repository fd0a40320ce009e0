#include "rpc/message.h"

#include "schema/big_integers.h"

namespace smith::rpc {
namespace {

Json take_member(Json& object, const char* key) {
  const auto found = object.find(key);
  return found == object.end() ? Json() : std::move(*found);
}

/// Why an object is not a JSON-RPC message. Empty if it is one.
std::string_view fault_in(const Json& object) {
  const Json& id = member(object, "id");
  const bool has_id = id.is_string() || id.is_number_integer();
  if (string_member(object, "jsonrpc") != "2.0") return R"("jsonrpc" must be "2.0")";
  if (!object.contains("method")) {
    if (member(object, "error").is_object() || (has_id && object.contains("result"))) return {};
    return "expected a method, a result or an error";
  }
  if (string_member(object, "method").empty()) return "the method must be a name";
  if (object.contains("id") && !has_id) return "the id must be a string or an integer";
  const Json& params = member(object, "params");
  return params.is_null() || params.is_object() ? "" : "params must be an object";
}

}  // namespace

Json Message::to_json() const {
  Json json = {{"jsonrpc", "2.0"}};
  if (!id.is_null()) json["id"] = id;
  json["method"] = method;
  if (!params.is_null()) json["params"] = params;
  return json;
}

tl::expected<Message, InvalidMessage> parse_message(std::string_view text) {
  const auto refuse = [](const Json& id, int code, std::string_view why) {
    return tl::unexpected(InvalidMessage{error_response(id, code, why)});
  };
  Result<Json> json = parse_json_exactly(text);
  if (!json) return refuse({}, kParseError, json.error().message);
  if (!json->is_object()) return refuse({}, kInvalidRequest, "expected one JSON-RPC object; batches are not served");
  if (const std::string_view fault = fault_in(*json); !fault.empty()) {
    const Json& id = member(*json, "id");
    return refuse(id.is_string() || id.is_number_integer() ? id : Json(), kInvalidRequest, fault);
  }
  return Message{take_member(*json, "id"), string_member(*json, "method"), take_member(*json, "params"),
                 take_member(*json, "result"), take_member(*json, "error")};
}

Json result_response(const Json& id, Json result) {
  return {{"jsonrpc", "2.0"}, {"id", id}, {"result", std::move(result)}};
}

Json error_response(const Json& id, int code, std::string_view message, Json data) {
  Json error = {{"code", code}, {"message", message}};
  if (!data.is_null()) error["data"] = std::move(data);
  return {{"jsonrpc", "2.0"}, {"id", id}, {"error", std::move(error)}};
}

int error_code_of(const Json& error) {
  const Json& code = member(error, "code");
  return code.is_number_integer() && code.get<double>() >= -32768 && code.get<double>() < 0 ? code.get<int>() : 0;
}

}  // namespace smith::rpc
