#include "llm/wire/refused_call.h"

#include <string>

#include "base/text.h"
#include "schema/codec.h"

namespace smith::llm {
namespace {

std::optional<item::ToolCall> call_with_arguments(std::string name, Json arguments) {
  if (arguments.is_string()) {
    const std::string text(trim(arguments.get_ref<const std::string&>()));
    if (text.starts_with('{')) {
      arguments = parse_json(text).value_or(Json());
    } else if (name == "python" && !text.empty()) {
      // gpt-oss was trained on a tool of this name, whose argument is bare code.
      arguments = Json{{"code", text}};
    }
  }
  if (name.empty() || !arguments.is_object()) return std::nullopt;
  return item::ToolCall{.name = std::move(name), .arguments = to_text(arguments)};
}

/// Reads `before` NAME `between` ARGUMENTS `after`.
std::optional<item::ToolCall> call_in_form(std::string_view text, std::string_view before, std::string_view between,
                                           std::string_view after) {
  if (!text.starts_with(before) || !text.substr(before.size()).ends_with(after)) return std::nullopt;
  text = text.substr(before.size(), text.size() - before.size() - after.size());
  const size_t at = text.find(between);
  if (at == std::string_view::npos) return std::nullopt;
  return call_with_arguments(std::string(text.substr(0, at)), std::string(text.substr(at + between.size())));
}

}  // namespace

std::optional<item::ToolCall> call_in_failed_generation(std::string_view text) {
  text = trim(text);
  if (text.starts_with("<tool_call>") && text.ends_with("</tool_call>"))
    text = trim(text.substr(0, text.rfind('<')).substr(text.find('>') + 1));
  if (const Result<Json> call = parse_json(text)) {
    return call_with_arguments(string_member(*call, "name"),
                               member(*call, call->contains("arguments") ? "arguments" : "parameters"));
  }
  if (text.starts_with('<')) return call_in_form(text, "<function=", ">", "</function>");
  // Groq puts the model's arguments into this form as they are, JSON or not.
  return call_in_form(text, R"({"name": ")", R"(", "arguments": )", "}");
}

}  // namespace smith::llm
