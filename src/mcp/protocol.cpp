#include "mcp/protocol.h"

#include "base/text.h"

namespace smith::mcp {
namespace {

constexpr std::string_view kBase64Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

Json take_member(Json& object, const char* key) {
  const auto found = object.find(key);
  return found == object.end() ? Json() : std::move(*found);
}

/// Why an object is no JSON-RPC message, or nothing if it is one.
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

const Words& words_for(Kind kind) {
  static constexpr std::array<Words, 4> kWords{{
      {"tools", "tools/list", "tools", "name", "tools/call", "name"},
      {"resources", "resources/list", "resources", "uri", "resources/read", "uri"},
      {"resources", "resources/templates/list", "resourceTemplates", "uriTemplate", "resources/read", "uri"},
      {"prompts", "prompts/list", "prompts", "name", "prompts/get", "name"},
  }};
  return kWords.at(static_cast<size_t>(kind));
}

bool Message::is_work() const {
  return std::ranges::any_of(kKinds, [&](Kind kind) { return method == words_for(kind).use_method; });
}

Json Message::to_json() const {
  Json json = {{"jsonrpc", "2.0"}};
  if (!id.is_null()) json["id"] = id;
  json["method"] = method;
  if (!params.is_null()) json["params"] = params;
  return json;
}

tl::expected<Message, Refusal> parse_message(std::string_view text) {
  const auto refuse = [](const Json& id, int code, std::string_view why) {
    return tl::unexpected(Refusal{error_response(id, code, why)});
  };
  Result<Json> json = parse_json(text);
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

Json implementation(std::string_view name) { return {{"name", name}, {"version", SMITH_VERSION}}; }

const Json& arguments_of(const Json& params) {
  static const Json none = Json::object();
  const Json& arguments = member(params, "arguments");
  return arguments.is_null() ? none : arguments;
}

Json text_result(std::string_view text) { return {{"content", Json::array({{{"type", "text"}, {"text", text}}})}}; }

std::string to_base64(std::string_view bytes) {
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 3) {
    const size_t count = std::min<size_t>(3, bytes.size() - at);
    uint32_t group = 0;
    for (size_t i = 0; i < 3; ++i) group = group << 8 | (i < count ? static_cast<uint8_t>(bytes[at + i]) : 0);
    for (size_t i = 0; i < 4; ++i) text += i <= count ? kBase64Digits[group >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

Result<std::string> from_base64(std::string_view text) {
  if (text.size() % 4 != 0) return fail(Cause::input, "not base64");
  for (int padding = 0; padding < 2 && text.ends_with('='); ++padding) text.remove_suffix(1);
  std::string bytes;
  uint32_t group = 0;
  int bits = 0;
  for (const char digit : text) {
    const size_t value = kBase64Digits.find(digit);
    if (value == std::string_view::npos) return fail(Cause::input, "not base64");
    group = group << 6 | static_cast<uint32_t>(value);
    bits += 6;
    if (bits >= 8) bytes += static_cast<char>(group >> (bits -= 8));
  }
  return bytes;
}

}  // namespace smith::mcp
