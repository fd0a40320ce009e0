#include "benchmarks/mbpp/task_file.h"

#include <algorithm>

#include "base/text.h"
#include "benchmarks/solutions.h"
#include "schema/codec.h"

namespace smith::mbpp {
namespace {

// Every field of the three forms. Which of them must be there depends on the form.
struct MbppFields {
  std::string task_definition, function_definition, prompt, text, code, test_setup_code;
  std::vector<std::string> test_imports, test_list;

  static constexpr auto fields() {
    using schema::optional;
    return std::tuple{optional("task_definition", &MbppFields::task_definition),
                      optional("function_definition", &MbppFields::function_definition),
                      optional("prompt", &MbppFields::prompt),
                      optional("text", &MbppFields::text),
                      optional("code", &MbppFields::code),
                      optional("test_setup_code", &MbppFields::test_setup_code),
                      optional("test_imports", &MbppFields::test_imports),
                      optional("test_list", &MbppFields::test_list)};
  }
};

struct Definition {
  std::string name;
  std::string line;
};

bool is_name_letter(unsigned char letter) { return letter == '_' || letter >= 0x80 || std::isalnum(letter) != 0; }

// The `def` that starts `source`, up to its colon.
std::optional<Definition> leading_definition(std::string_view source) {
  const size_t open = source.find('(');
  if (!source.starts_with("def ") || open == std::string_view::npos) return std::nullopt;
  const std::string_view name = trim(source.substr(4, open - 4));
  if (name.empty() || !std::ranges::all_of(name, is_name_letter)) return std::nullopt;
  int depth = 0;
  for (size_t at = open; at < source.size(); ++at) {
    depth += contains("([{", source.substr(at, 1)) ? 1 : (contains(")]}", source.substr(at, 1)) ? -1 : 0);
    const bool last = at + 1 == source.size();
    if (depth != 0 || (source[at] != ':' && !last)) continue;
    return Definition{std::string(name),
                      replace_all(source.substr(0, at + 1), "\r", "") + (source[at] == ':' ? "" : ":")};
  }
  return std::nullopt;
}

size_t place_of_name(std::string_view text, std::string_view name) {
  for (size_t at = 0; (at = text.find(name, at)) != std::string_view::npos; ++at) {
    const size_t end = at + name.size();
    if ((at == 0 || !is_name_letter(text[at - 1])) && trim(text.substr(end)).starts_with('(')) return at;
  }
  return std::string_view::npos;
}

// A reference solution may define helpers before or after the wanted function, which is the first that a test calls.
Result<Definition> tested_definition(const MbppFields& row) {
  const std::string tests = join(row.test_list, "\n");
  std::optional<Definition> best;
  size_t best_place = std::string_view::npos;
  for (const std::string_view line : split(row.code, '\n')) {
    if (!line.starts_with("def ")) continue;
    const auto found =
        leading_definition(std::string_view(row.code).substr(static_cast<size_t>(line.data() - row.code.data()), 2000));
    const size_t place = found ? place_of_name(tests, found->name) : std::string_view::npos;
    if (place < best_place) std::tie(best, best_place) = std::pair(found, place);
  }
  if (!best) return fail(Cause::input, "code: expected a solution that defines a function which test_list calls");
  return *best;
}

Result<Definition> wanted_definition(const MbppFields& fields, bool is_row) {
  if (is_row) return tested_definition(fields);
  if (const auto found = leading_definition(trim(fields.function_definition))) return *found;
  return fail(Cause::input, "function_definition: {}expected a line such as \"def name(a, b):\"",
              fields.function_definition.empty() ? "missing; " : "");
}

}  // namespace

Result<functions::FunctionSpec> read_mbpp_task(const Json& json) {
  MbppFields fields = SMITH_TRY(schema::read<MbppFields>(json));
  functions::FunctionSpec task{
      .imports = fields.test_imports, .setup = fields.test_setup_code, .tests = fields.test_list};
  task.id = SMITH_TRY(benchmarks::read_task_id(json));
  const bool is_row = !json.contains("task_definition") && !json.contains("function_definition") &&
                      (json.contains("code") || json.contains("prompt") || json.contains("text"));
  const char* field = !is_row ? "task_definition" : (json.contains("text") ? "text" : "prompt");
  task.description = trim(string_member(json, field));
  if (task.description.empty()) {
    return fail(Cause::input, "{}: {}; expected a string that describes the task", field,
                json.contains(field) ? "empty" : "missing");
  }
  if (is_row && task.tests.empty()) return fail(Cause::input, "test_list: missing; expected an array of asserts");
  for (size_t at = 0; at < task.tests.size(); ++at) {
    // A test that checks nothing would pass anything.
    if (!contains(task.tests[at], "assert") && !contains(task.tests[at], "==")) {
      return fail(Cause::input, "test_list[{}]: expected an assert", at);
    }
  }
  const Definition wanted = SMITH_TRY(wanted_definition(fields, is_row));
  task.function = wanted.name;
  task.signature = wanted.line;
  return task;
}

session::Task new_mbpp_task(const functions::FunctionSpec& task, functions::TestSyntax syntax) {
  Json definition = {
      {"task_id", task.id},           {"task_definition", task.description}, {"function_definition", task.signature},
      {"test_imports", task.imports}, {"test_setup_code", task.setup},       {"test_list", task.tests}};
  return functions::new_task({task.id, "mbpp", kMbppLimits, std::move(definition)}, task, syntax);
}

}  // namespace smith::mbpp
