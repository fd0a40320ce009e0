#include "mcp/http/headers.h"

#include <cctype>

#include "base/text.h"

namespace smith::mcp {
namespace {

constexpr std::string_view kEncodedStart = "=?base64?";
constexpr std::string_view kEncodedEnd = "?=";

bool looks_encoded(std::string_view value) {
  return value.starts_with(kEncodedStart) && value.substr(kEncodedStart.size()).ends_with(kEncodedEnd);
}

bool is_token(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char next) {
    return std::isalnum(static_cast<unsigned char>(next)) != 0 || contains("!#$%&'*+-.^_`|~", {&next, 1});
  });
}

/// `path` names the properties that lead to `schema`. It is absent if the way there passed through another keyword,
/// where the annotation is not allowed.
Result<> collect_mirrors(const Json& schema, const std::optional<std::vector<std::string>>& path,
                         std::vector<Mirror>& mirrors) {
  if (schema.is_object() && schema.contains("x-mcp-header")) {
    const std::string name = string_member(schema, "x-mcp-header");
    const std::string header = "Mcp-Param-" + name;
    const std::string type = string_member(schema, "type");
    const auto is_same = [&](const Mirror& other) { return to_lower(other.header) == to_lower(header); };
    if (!path || path->empty() || !is_token(name) || std::ranges::any_of(mirrors, is_same) ||
        (type != "string" && type != "integer" && type != "boolean")) {
      return fail(Cause::input, "a bad x-mcp-header");
    }
    mirrors.push_back({header, *path});
  }
  if (!schema.is_structured()) return {};
  for (const auto& [key, value] : schema.items()) {
    if (key == "properties" && value.is_object()) {
      for (const auto& [name, property] : value.items()) {
        auto deeper = path;
        if (deeper) deeper->push_back(name);
        SMITH_TRY(collect_mirrors(property, deeper, mirrors));
      }
    } else if (key != "default" && key != "const" && key != "enum" && key != "examples") {
      SMITH_TRY(collect_mirrors(value, std::nullopt, mirrors));
    }
  }
  return {};
}

}  // namespace

Result<std::vector<Mirror>> mirrors_in(const Json& input_schema) {
  std::vector<Mirror> mirrors;
  SMITH_TRY(collect_mirrors(input_schema, std::vector<std::string>{}, mirrors));
  return mirrors;
}

http::Headers mirrored_headers(const Message& request, const std::vector<Mirror>& mirrors) {
  http::Headers headers = {{kVersionHeader, string_member(member(request.params, "_meta"), kVersionKey)},
                           {"Mcp-Method", request.method}};
  if (runs_handler(request)) {
    headers.emplace_back("Mcp-Name",
                         string_member(request.params, request.method == "resources/read" ? "uri" : "name"));
  }
  for (const Mirror& mirror : mirrors) {
    const Json* value = &arguments_of(request.params);
    for (const std::string& key : mirror.path) value = &member(*value, key);
    if (!value->is_null())
      headers.emplace_back(mirror.header, value->is_string() ? value->get<std::string>() : to_text(*value));
  }
  return headers;
}

std::string encode_header_value(const std::string& value) {
  const bool is_visible = std::ranges::all_of(value, [](unsigned char next) { return next >= ' ' && next <= '~'; });
  if (is_visible && trim(value) == value && !looks_encoded(value)) return value;
  return fmt::format("{}{}{}", kEncodedStart, to_base64(value), kEncodedEnd);
}

Result<std::string> decode_header_value(const std::string& value) {
  if (!looks_encoded(value)) return value;
  return from_base64(value.substr(kEncodedStart.size(), value.size() - kEncodedStart.size() - kEncodedEnd.size()));
}

}  // namespace smith::mcp
