#include "agent/formats/tool_call.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "agent/formats/python_text.h"
#include "base/text.h"
#include "schema/codec.h"

namespace smith::agent {
namespace {

constexpr size_t kMaxCalls = 16;
constexpr size_t kMaxArguments = 64;

/// Removes white space and then `prefix` from the front of `text`, if it is there.
bool take(std::string_view& text, std::string_view prefix) {
  const std::string_view rest = text.substr(std::min(text.find_first_not_of(" \t\n"), text.size()));
  if (!rest.starts_with(prefix)) return false;
  text = rest.substr(prefix.size());
  return true;
}

/// Removes the text up to and including `end`, and returns the part before `end`.
std::optional<std::string_view> take_until(std::string_view& text, std::string_view end) {
  const size_t at = text.find(end);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view before = text.substr(0, at);
  text.remove_prefix(at + end.size());
  return before;
}

std::string_view take_tool_name(std::string_view& text) {
  take(text, "");
  const std::string_view name = text.substr(0, text.find_first_of(" \t\n<>[({"));
  text.remove_prefix(name.size());
  return name;
}

/// Removes and gives the JSON object or array at the front of `text`, or null.
Json take_json(std::string_view& text) {
  take(text, "");
  if (!text.starts_with('{') && !text.starts_with('[')) return {};
  int depth = 0;
  for (size_t at = 0; at < text.size();) {
    const char c = text[at];
    at = c == '"' ? end_of_string(text, at) : at + 1;
    if (c == '{' || c == '[') ++depth;
    if ((c != '}' && c != ']') || --depth > 0) continue;
    Json value = parse_json(text.substr(0, at)).value_or(Json());
    text.remove_prefix(at);
    return value;
  }
  return {};
}

std::string python_name(std::string_view name) {
  name = trim(name);
  if (!take(name, "functions.")) take(name, "/");
  std::string result(name);
  std::ranges::replace_if(result, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name_length(result) == 0 ? "_" + result : result;
}

std::string python_literal(const Json& value) {
  if (value.is_null()) return "None";
  if (value.is_boolean()) return value.get<bool>() ? "True" : "False";
  if (!value.is_structured()) return to_text(value);
  std::vector<std::string> items;
  for (const auto& item : value.items())
    items.push_back((value.is_object() ? to_text(item.key()) + ": " : "") + python_literal(item.value()));
  return value.is_object() ? "{" + join(items, ", ") + "}" : "[" + join(items, ", ") + "]";
}

std::string shown(const std::string& call) { return call.starts_with("final_answer(") ? call : "print(" + call + ")"; }

std::optional<std::string> json_call(const Json& call) {
  if (call.is_array()) {
    std::vector<std::string> lines;
    for (const Json& each : call)
      if (auto line = json_call(each)) lines.push_back(std::move(*line));
    return lines.empty() ? std::nullopt : std::optional(join(lines, "\n"));
  }
  if (member(call, "function").is_object()) return json_call(member(call, "function"));
  const std::string name = string_member(call, member(call, "name").is_null() ? "action" : "name");
  for (const char* key : {"arguments", "parameters", "args", "action_input"}) {
    if (!call.contains(key)) continue;
    const Json& arguments = member(call, key);
    const Json decoded = parse_json(string_member(call, key)).value_or(Json());
    return python_call(name, decoded.is_object() ? decoded : arguments);
  }
  return std::nullopt;
}

/// XML has no types. Text that parses as a JSON number, boolean or list becomes one, unless the parameter's name shows
/// that it is a string.
Json xml_value(std::string_view key, std::string_view text) {
  if (text.size() > 1 && text.starts_with('\n') && text.ends_with('\n')) text = text.substr(1, text.size() - 2);
  const bool textual = std::ranges::any_of(std::array{"str", "content", "pattern", "code", "text", "path", "name"},
                                           [&](std::string_view word) { return key.ends_with(word); });
  const Json value = textual ? Json() : parse_json(text).value_or(Json());
  return value.is_null() || value.is_string() ? Json(text) : value;
}

/// Null if an argument is not closed, since half a value must not be used.
Json take_xml_arguments(std::string_view& text) {
  Json arguments = Json::object();
  while (arguments.size() < kMaxArguments) {
    std::optional<std::string_view> key;
    std::optional<std::string_view> value;
    if (take(text, "<arg_key>")) {
      key = take_until(text, "</arg_key>");
      if (take(text, "<arg_value>")) value = take_until(text, "</arg_value>");
    } else if (take(text, "<parameter=")) {
      key = take_until(text, ">");
      value = take_until(text, "</parameter>");
    } else if (take(text, "<parameter name=\"")) {
      key = take_until(text, "\"");
      if (take_until(text, ">")) value = take_until(text, "</parameter>");
    } else {
      break;
    }
    if (!key || !value) return {};
    arguments[std::string(*key)] = xml_value(*key, *value);
  }
  return arguments;
}

std::optional<std::string> take_arguments(std::string_view name, std::string_view& text) {
  take(text, "[ARGS]");
  const Json arguments = trim(text).starts_with('{') ? take_json(text) : take_xml_arguments(text);
  return arguments.is_null() ? std::nullopt : python_call(name, arguments);
}

/// Parses what follows a tool call's opening tag: JSON, a Python call, or a name and its arguments.
std::optional<std::string> take_tagged_call(std::string_view& text) {
  if (const Json call = take_json(text); !call.is_null()) return json_call(call);
  const std::string_view start = text;
  const std::string_view name = take_tool_name(text);
  if (!text.starts_with('(')) return take_arguments(name, text);
  const size_t end = std::min({start.find("</tool_call>"), start.find("<arg_key>"), start.size()});
  const Statement call = first_statement(start.substr(0, end));
  text = start.substr(call.text.size());
  if (!call.complete) return std::nullopt;
  return name == "print" || !call.text.ends_with(')') ? std::string(call.text) : shown(std::string(call.text));
}

std::optional<std::string> take_react_call(std::string_view& text) {
  if (const Json call = take_json(text); !call.is_null()) return json_call(call);
  const std::string_view name = take_tool_name(text);
  if (!take(text, "Action Input:") && !take(text, "Input:")) return std::nullopt;
  if (take(text, "```")) take_until(text, "\n");
  if (trim(text).starts_with('{')) return take_arguments(name, text);
  const std::string_view rest = std::exchange(text, {});
  const std::string_view input = trim(rest.substr(0, std::min(rest.find("\nObservation"), rest.find("```"))));
  return python_call(name, input.empty() ? Json() : parse_json(input).value_or(Json(input)));
}

std::optional<std::string> take_call(std::string_view& text) {
  if (take(text, "Action:")) return take_react_call(text);
  const bool tagged = take(text, "<tool_call>") || take(text, "[TOOL_CALLS]");
  std::optional<std::string_view> name;
  if (take(text, "<function=")) {
    name = take_until(text, ">");
  } else if (take(text, "<invoke name=\"")) {
    name = take_until(text, "\">");
  } else if (take(text, "<invoke>") && take(text, "<tool_name>")) {
    name = take_until(text, "</tool_name>");
  } else {
    return tagged ? take_tagged_call(text) : json_call(take_json(text));
  }
  return name ? take_arguments(*name, text) : std::nullopt;
}

}  // namespace

std::optional<std::string> python_call(std::string_view tool, const Json& arguments) {
  if (trim(tool).empty()) return std::nullopt;
  const std::string name = python_name(tool);
  if (name == "python" || name == "code_interpreter") {
    const std::string code = arguments.is_string() ? arguments.get<std::string>() : string_member(arguments, "code");
    if (!trim(code).empty()) return tidy_code(code);
  }
  std::vector<std::string> parts;
  if (arguments.is_object()) {
    for (const auto& item : arguments.items())
      parts.push_back(python_name(item.key()) + "=" + python_literal(item.value()));
  } else if (!arguments.is_null()) {
    parts.push_back(python_literal(arguments));
  }
  return shown(name + "(" + join(parts, ", ") + ")");
}

bool may_start_tool_call(std::string_view text, bool at_line_start) {
  if (at_line_start && (text.starts_with("Action:") || text.starts_with('{') || text.starts_with("[{"))) return true;
  return text.starts_with("<tool_call>") || text.starts_with("<invoke") || text.starts_with("<function=") ||
         text.starts_with("[TOOL_CALLS]");
}

std::optional<std::string> python_for_tool_calls(std::string_view text) {
  std::vector<std::string> calls;
  while (calls.size() < kMaxCalls) {
    std::optional<std::string> call = take_call(text);
    if (!call) break;
    calls.push_back(std::move(*call));
    while (take(text, "</function>") || take(text, "</invoke>") || take(text, "</tool_call>")) continue;
  }
  return calls.empty() ? std::nullopt : std::optional(join(calls, "\n"));
}

std::string text_with_tool_calls(std::span<const Item> items) {
  std::string text = joined_text<item::Text>(items);
  for (const Item& each : items) {
    const auto* call = std::get_if<item::ToolCall>(&each);
    if (call == nullptr) continue;
    const Json whole = {{"name", call->name},
                        {"arguments", parse_json(call->arguments).value_or(Json(call->arguments))}};
    text += fmt::format("{}<tool_call>{}</tool_call>", text.empty() ? "" : "\n", to_text(whole));
  }
  return text;
}

}  // namespace smith::agent
