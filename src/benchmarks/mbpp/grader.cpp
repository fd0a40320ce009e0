#include "benchmarks/mbpp/grader.h"

#include <algorithm>
#include <set>

#include "base/clip.h"
#include "base/text.h"
#include "benchmarks/solutions.h"
#include "schema/rows.h"
#include "tasks/function/judges.h"

namespace smith::mbpp {
namespace {

/// The slowest reference solution takes 16 s.
constexpr double kPlusScriptSeconds = 180;

sandbox::Setup plus_setup(sandbox::Setup setup) {
  setup = sandbox::with_kernel_walls_alone(std::move(setup));
  sandbox::Config& config = setup.config;
  config.max_execution_time_seconds = std::max(config.max_execution_time_seconds, kPlusScriptSeconds);
  config.max_memory_mb = std::max(config.max_memory_mb, kPlusMemoryMb);
  return setup;
}

std::string last_line_of(std::string_view text) {
  const std::vector<std::string_view> lines = split_lines(trim(text));
  return lines.empty() ? "" : clip(lines.back(), 300);
}

/// Runs the script in the same interpreter as the solution, as its publisher intends. Returns why it fails, if it does.
Result<std::optional<std::string>> plus_failure(const Row& row, const sandbox::Setup& usual,
                                                const std::string& solution, const Deadline& deadline) {
  const sandbox::Setup setup = plus_setup(usual);
  sandbox::Python subject(setup, functions::for_checking());
  const functions::FunctionSpec& task = row.task;
  for (const std::string& source : {join(task.imports, "\n"), solution}) {
    const Execution loaded = SMITH_TRY(subject.run(source, deadline));
    if (loaded.end != StepEnd::completed) return "The solution does not load: " + last_line_of(loaded.output);
  }
  const Result<sandbox::Frame> ran =
      subject.call("function_task.subject", "prepare", {task.function, row.plus_script}, deadline);
  if (ran) return std::nullopt;
  if (ran.error().cause != Cause::input) return fail(ran.error());
  return "A case of MBPP+ fails: " + last_line_of(ran.error().message);
}

}  // namespace

Result<std::vector<Row>> read_rows(const fs::path& path, bool is_plus) {
  std::vector<Row> rows;
  std::set<std::string> ids;
  SMITH_TRY(for_each_row(path, [&](const Json& row) -> Result<> {
    functions::FunctionSpec task = SMITH_TRY(read_mbpp_task(row));
    if (task.tests.empty()) return fail(Cause::input, "test_list: missing; expected an array of asserts");
    if (!ids.insert(task.id).second) return fail(Cause::input, "task_id: {} comes twice", task.id);
    std::string script = is_plus ? string_member(row, "test") : "";
    if (is_plus && trim(script).empty())
      return fail(Cause::input, "test: missing; expected a script of MBPP+, as in MbppPlus-OriginFmt.jsonl");
    rows.push_back({std::move(task), string_member(row, "code"), std::move(script)});
    return {};
  }));
  return rows;
}

Result<> check_plus_can_run(const sandbox::Setup& setup, const Deadline& deadline) {
  return benchmarks::require_numpy("MBPP+", plus_setup(setup), deadline);
}

Result<> grade_row(const Row& row, const sandbox::Setup& setup, eval::TaskResult& result, const Deadline& deadline) {
  std::optional<std::string> failure = "No solution.";
  if (!trim(result.solution).empty()) {
    // The imports come before the solution, unless it has a `from __future__` import, which must stay first.
    const bool runs_alone = row.task.imports.empty() || contains(result.solution, "__future__");
    const std::string source = (runs_alone ? "" : join(row.task.imports, "\n") + "\n") + result.solution;
    // The asserts count under MBPP+ too, because three of its scripts compare nothing.
    const functions::TestResults asserts = SMITH_TRY(functions::AssertRunner(setup).grade(row.task, source, deadline));
    failure = asserts.ok() ? std::nullopt : std::optional(asserts.failures.front());
  }
  if (!failure && !row.plus_script.empty()) failure = SMITH_TRY(plus_failure(row, setup, result.solution, deadline));
  result.status = failure ? eval::Status::failed : eval::Status::passed;
  result.reason = failure.value_or("");
  return {};
}

}  // namespace smith::mbpp
