#include "agent/formats/native_call.h"

#include <algorithm>
#include <cctype>

#include "agent/formats/python_text.h"
#include "agent/formats/tool_call.h"
#include "base/text.h"

namespace smith::agent {

const ToolDefinition& python_tool() {
  static const ToolDefinition kTool{
      "python",
      "Runs Python code, and returns what it prints. Variables persist between calls.",
      {{"type", "object"},
       {"properties", {{"code", {{"type", "string"}, {"description", "The code to run"}}}}},
       {"required", Json::array({"code"})}}};
  return kTool;
}

bool is_tool_name(std::string_view name) {
  constexpr size_t kLongestName = 64;
  return !name.empty() && name.size() <= kLongestName &&
         std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; });
}

CodeCall read_call(const item::ToolCall& call, bool was_cut) {
  if (was_cut) return {.problem = "Your reply was cut off during this call, so it did not run. Be brief."};
  const Json arguments = parse_json(call.arguments).value_or(Json());
  if (!arguments.is_object())
    return {.problem = R"(This call did not run: its arguments are not a JSON object such as {"code": "x = 1"}.)"};
  // A model may add a namespace or a stray token to the name, and a provider may have made us lengthen it.
  const std::string& tool = python_tool().name;
  if (!call.name.empty() && !call.name.starts_with(tool) && !call.name.ends_with("." + tool))
    return {python_call(call.name, arguments).value_or(""), "This call did not run: it names no tool."};
  return {tidy_code(string_member(arguments, "code")), "This call did not run: it needs `code`, a string of Python."};
}

}  // namespace smith::agent
