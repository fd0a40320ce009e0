#include "mcp/toolbox/python_types.h"

#include <algorithm>
#include <map>
#include <vector>

#include "base/text.h"
#include "schema/codec.h"

namespace smith::mcp {
namespace {

constexpr size_t kMaxTypeDepth = 8;
constexpr size_t kMaxTypeChoices = 12;
/// References can make a small schema stand for a huge one, so only this many parts of it are visited.
constexpr int kMaxTypeParts = 200;

class TypeWriter {
 public:
  explicit TypeWriter(const Json& document) : document_(document) {}

  std::string write(const Json& given) {
    const Json& schema = resolve_reference(document_, given);
    if (--parts_left_ < 0 || open_.size() >= kMaxTypeDepth || std::ranges::count(open_, &schema) > 0) {
      return member(schema, "properties").is_object() ? "dict" : "";
    }
    open_.push_back(&schema);
    std::string type = write_choices(schema);
    open_.pop_back();
    return type;
  }

 private:
  std::string write_choices(const Json& schema) {
    std::vector<std::string> choices;
    const auto add = [&](const std::string& choice) {
      if (!choice.empty() && choices.size() < kMaxTypeChoices && std::ranges::count(choices, choice) == 0) {
        choices.push_back(choice);
      }
    };
    const auto add_value = [&](const Json& value) {
      add(value.is_boolean() || value.is_null() ? python_literal(value)
                                                : std::string(first_bytes(to_text(value), 200)));
    };
    if (schema.is_object() && schema.contains("const")) add_value(member(schema, "const"));
    for (const Json& value : member(schema, "enum")) add_value(value);
    for (const char* key : {"anyOf", "oneOf"}) {
      for (const Json& option : member(schema, key)) add(write(option));
    }
    if (!choices.empty()) return join(choices, "|");

    for (const Json& type : member(schema, "type")) add(write_named(type, schema));  // One name, or an array of them.
    if (choices.empty() && member(schema, "properties").is_object()) add(write_named("object", schema));
    std::vector<std::string> parts;
    if (!choices.empty()) parts.push_back(join(choices, "|"));
    for (const Json& part : member(schema, "allOf")) {
      if (std::string type = write(part); !type.empty()) parts.push_back(std::move(type));
    }
    return join(parts, "&");
  }

  std::string write_named(const Json& type, const Json& schema) {
    static const std::map<std::string, std::string> kTypes{{"string", "str"},   {"integer", "int"}, {"number", "float"},
                                                           {"boolean", "bool"}, {"array", "list"},  {"object", "dict"},
                                                           {"null", "None"}};
    const auto known = type.is_string() ? kTypes.find(type.get<std::string>()) : kTypes.end();
    if (known == kTypes.end()) return {};
    if (known->second == "list") {
      const std::string item = write(member(schema, "items"));
      return item.empty() ? "list" : fmt::format("list[{}]", item);
    }
    if (known->second != "dict" || !member(schema, "properties").is_object()) return known->second;
    const Json& required = member(schema, "required");
    std::vector<std::string> keys;
    for (const auto& property : member(schema, "properties").items()) {
      if (parts_left_ < 0) {
        keys.emplace_back("...");
        break;
      }
      const std::string value = write(property.value());
      const bool is_required = std::find(required.begin(), required.end(), Json(property.key())) != required.end();
      keys.push_back(fmt::format("{}{}{}{}", to_text(Json(first_bytes(property.key(), 200))), is_required ? "" : "?",
                                 value.empty() ? "" : ":", value));
    }
    return keys.empty() ? "dict" : fmt::format("dict{{{}}}", join(keys, ","));
  }

  const Json& document_;
  std::vector<const Json*> open_;  ///< The schemas that are being written, so that one which holds itself ends.
  int parts_left_ = kMaxTypeParts;
};

}  // namespace

const Json& resolve_reference(const Json& document, const Json& schema) {
  const Json* target = &schema;
  for (size_t followed = 0; followed < kMaxTypeDepth; ++followed) {
    const std::string reference = string_member(*target, "$ref");
    if (!reference.starts_with('#')) break;
    try {
      target = &document.at(Json::json_pointer(reference.substr(1)));
    } catch (const Json::exception&) {
      break;
    }
  }
  return *target;
}

std::string python_type(const Json& document, const Json& schema) { return TypeWriter(document).write(schema); }

std::string python_literal(const Json& value) {
  if (value.is_boolean()) return value == true ? "True" : "False";
  const std::string text = to_text(value);
  return value.is_null() || value.is_structured() || text.size() > 40 ? "None" : text;
}

}  // namespace smith::mcp
