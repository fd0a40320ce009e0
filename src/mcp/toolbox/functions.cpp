#include "mcp/toolbox/functions.h"

#include <cctype>
#include <map>
#include <set>

#include "base/python_keywords.h"
#include "base/text.h"
#include "mcp/toolbox/python_types.h"

namespace smith::mcp {
namespace {

constexpr std::string_view kPythonGlobals =
    " final_answer give_up get_manual ToolError Ellipsis NotImplemented abs aiter all anext any ascii bin bool "
    "breakpoint"
    " bytearray bytes callable chr classmethod compile complex delattr dict dir divmod enumerate eval exec exit filter"
    " float format frozenset getattr globals hasattr hash help hex id input int isinstance issubclass iter len list"
    " locals map max memoryview min next object oct open ord pow print property quit range repr reversed round set"
    " setattr slice sorted staticmethod str sum super tuple type vars zip BaseException BaseExceptionGroup Exception"
    " ExceptionGroup GeneratorExit KeyboardInterrupt StopAsyncIteration StopIteration SystemExit _ ";

constexpr size_t kMaxPythonNameBytes = 128;
constexpr size_t kBriefDescriptionBytes = 160;
constexpr size_t kWholeDescriptionBytes = 2000;

bool hides_a_global(const std::string& name) {
  const bool like_an_exception =
      (std::isupper(name[0]) != 0 || name[0] == '_') && (name.ends_with("Error") || name.ends_with("Warning"));
  return like_an_exception || contains(kPythonGlobals, " " + name + " ");
}

std::string python_identifier(std::string_view text) {
  std::string name;
  for (const unsigned char byte : first_bytes(text, kMaxPythonNameBytes)) {
    const bool continues_a_character = (byte & 0xC0) == 0x80;
    if (!continues_a_character) name += byte < 0x80 && std::isalnum(byte) != 0 ? static_cast<char>(byte) : '_';
  }
  if (name.empty() || std::isdigit(name[0]) != 0) name.insert(0, "_");
  if (name.starts_with("__")) name.insert(0, "x");  // Python gives such names meanings of its own.
  return is_python_keyword(name) ? name + "_" : name;
}

/// The names of one scope.
class PythonScope {
 public:
  [[nodiscard]] bool has(const std::string& name) const { return names_.contains(name); }

  /// Reserves `wanted`, with a number appended if it is taken.
  std::string claim(const std::string& wanted) {
    std::string name = wanted;
    while (!names_.insert(name).second) name = fmt::format("{}_{}", wanted, ++repeats_[wanted] + 1);
    return name;
  }

 private:
  std::set<std::string> names_;
  std::map<std::string, int> repeats_;
};

void name_parameters(std::vector<McpFunction::Parameter>& parameters) {
  std::ranges::stable_partition(parameters, &McpFunction::Parameter::required);
  PythonScope scope;
  for (const bool unchanged : {true, false}) {
    for (McpFunction::Parameter& parameter : parameters) {
      const std::string wanted = python_identifier(parameter.name);
      if ((wanted == parameter.name) == unchanged) parameter.python_name = scope.claim(wanted);
    }
  }
}

/// Joins a description into one line, which is cut at the end of a sentence or a word if it is over `max_bytes`.
std::string one_line_of(std::string_view description, size_t max_bytes) {
  std::string line;
  for (const char next : printable(first_bytes(description, 4 * max_bytes))) {
    const bool is_space = next == ' ' || next == '\n' || next == '\t';
    if (!is_space || (!line.empty() && line.back() != ' ')) line += is_space ? ' ' : next;
  }
  if (line.size() <= max_bytes) return std::string(trim_end(line));
  const std::string_view head = first_bytes(line, max_bytes);
  if (const size_t stop = head.rfind(". "); stop != std::string_view::npos) return line.substr(0, stop + 1);
  return fmt::format("{}...", head.substr(0, head.rfind(' ')));
}

}  // namespace

McpFunction function_of_tool(const Json& definition) {
  McpFunction function{.name = string_member(definition, "name"),
                       .description = string_member(definition, "description")};
  function.definition = definition;
  const Json& schema = member(definition, "inputSchema");
  std::set<std::string> required;
  for (const Json& name : member(schema, "required")) {
    if (name.is_string()) required.insert(name.get<std::string>());
  }
  if (const Json& properties = member(schema, "properties"); properties.is_object()) {
    for (const auto& [name, property] : properties.items()) {
      const Json& target = resolve_reference(schema, property);
      const auto own_or_targets = [&](const char* key) -> const Json& {
        return member(member(property, key).is_null() ? target : property, key);
      };
      const Json& description = own_or_targets("description");
      const bool is_required = required.erase(name) != 0;
      std::string type = python_type(schema, property);
      // Any optional parameter takes None.
      if (!is_required && type.ends_with("|None")) type.resize(type.rfind('|'));
      function.parameters.push_back({.name = name,
                                     .required = is_required,
                                     .type = std::move(type),
                                     .default_value = python_literal(own_or_targets("default")),
                                     .description = description.is_string() ? description.get<std::string>() : ""});
    }
  }
  for (const std::string& name : required) function.parameters.push_back({.name = name, .required = true});
  name_parameters(function.parameters);
  return function;
}

McpFunction function_of_prompt(const Json& definition) {
  McpFunction function{.kind = Kind::prompt,
                       .name = string_member(definition, "name"),
                       .description = string_member(definition, "description")};
  for (const Json& argument : member(definition, "arguments")) {
    function.parameters.push_back({.name = string_member(argument, "name"),
                                   .required = member(argument, "required") == true,
                                   .description = string_member(argument, "description")});
  }
  name_parameters(function.parameters);
  return function;
}

std::vector<McpFunction> resource_functions() {
  return {{.kind = Kind::resource, .lists = true, .name = "list_resources", .description = "Their URIs."},
          {.kind = Kind::resource,
           .name = "read_resource",
           .parameters = {{.name = "uri", .python_name = "uri", .required = true}}}};
}

void choose_python_names(std::vector<McpFunction>& functions) {
  const auto wanted_by = [](const McpFunction& function) {
    const std::string name = python_identifier((function.kind == Kind::prompt ? "prompt_" : "") + function.name);
    return hides_a_global(name) ? name + "_" : name;
  };
  std::multimap<int, McpFunction*> by_priority;
  for (McpFunction& function : functions) {
    const bool is_exact = function.kind == Kind::tool && wanted_by(function) == function.name;
    by_priority.emplace((function.outside ? 2 : 0) + (is_exact ? 0 : 1), &function);
  }
  PythonScope scope;
  std::vector<McpFunction*> losers;
  for (const auto& [priority, function] : by_priority) {
    if (const std::string wanted = wanted_by(*function); !scope.has(wanted)) {
      function->python_name = scope.claim(wanted);
    } else {
      losers.push_back(function);
    }
  }
  for (McpFunction* function : losers) {
    const std::string name = python_identifier(function->server + "_" + wanted_by(*function));
    function->python_name = scope.claim(hides_a_global(name) ? name + "_" : name);
  }
}

std::string manual_entry(const McpFunction& function, bool brief) {
  const bool cut = brief && function.outside;
  std::vector<std::string> parameters;
  std::string notes = one_line_of(function.description, cut ? kBriefDescriptionBytes : kWholeDescriptionBytes);
  for (const McpFunction::Parameter& parameter : function.parameters) {
    parameters.push_back(parameter.python_name + (parameter.type.empty() ? "" : ":" + parameter.type) +
                         (parameter.required ? "" : "=" + parameter.default_value));
    if (cut || parameter.description.empty()) continue;
    notes += fmt::format("{}{}: {}",
                         notes.empty()          ? ""
                         : notes.ends_with('.') ? " "
                                                : "; ",
                         parameter.python_name, one_line_of(parameter.description, kWholeDescriptionBytes));
  }
  return fmt::format("{}({}){}{}", function.python_name, join(parameters, ", "), notes.empty() ? "" : ": ", notes);
}

}  // namespace smith::mcp
