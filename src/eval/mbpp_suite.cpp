#include "eval/mbpp_suite.h"

#include <algorithm>

#include "base/clip.h"
#include "base/text.h"
#include "benchmarks/mbpp/judges.h"
#include "schema/rows.h"

namespace smith::eval {
namespace {

/// The slowest reference solution takes 16 s.
constexpr double kPlusScriptSeconds = 180;

sandbox::Setup plus_setup(sandbox::Setup setup) {
  sandbox::Config& config = setup.config;
  config.authorized_imports.insert(config.authorized_imports.end(), {"numpy", "numpy.*", "math"});
  config.disabled_walls.emplace_back("static_check");
  config.max_execution_time_seconds = std::max(config.max_execution_time_seconds, kPlusScriptSeconds);
  config.max_memory_mb = std::max(config.max_memory_mb, kMbppPlusMemoryMb);
  return setup;
}

std::string last_line_of(std::string_view text) {
  const std::vector<std::string_view> lines = split_lines(trim(text));
  return lines.empty() ? "" : clip(lines.back(), 300);
}

/// The script runs beside the solution, as its publisher intends. Gives nothing if it holds.
Result<std::optional<std::string>> plus_failure(const MbppRow& row, const sandbox::Setup& usual,
                                                const std::string& solution, const Deadline& deadline) {
  const sandbox::Setup setup = plus_setup(usual);
  sandbox::Python subject(setup, mbpp::for_checking());
  const mbpp::MbppTask& task = row.grader.task;
  for (const std::string& source : {join(task.imports, "\n"), solution}) {
    const Execution loaded = SMITH_TRY(subject.run(source, deadline));
    if (loaded.end != StepEnd::completed) return "The solution does not load: " + last_line_of(loaded.output);
  }
  const Result<sandbox::Frame> ran =
      subject.call("mbpp.subject", "prepare", {task.function, row.plus_script}, deadline);
  if (ran) return std::nullopt;
  if (ran.error().cause != Cause::input) return fail(ran.error());
  return "A case of MBPP+ fails: " + last_line_of(ran.error().message);
}

}  // namespace

Result<std::vector<MbppRow>> read_mbpp_rows(const std::string& benchmark, const fs::path& data) {
  std::vector<MbppRow> rows;
  std::vector<mbpp::MbppGrader> graders = SMITH_TRY(mbpp::read_mbpp_data(data));
  for (mbpp::MbppGrader& grader : graders) rows.push_back({std::move(grader)});
  if (benchmark != "mbpp-plus") return rows;
  size_t at = 0;
  SMITH_TRY(for_each_row(data, [&](const Json& row) -> Result<> {
    std::string script = string_member(row, "test");
    if (trim(script).empty())
      return fail(Cause::input, "test: missing; expected a script of MBPP+, as in MbppPlus-OriginFmt.jsonl");
    if (at < rows.size()) rows[at++].plus_script = std::move(script);
    return {};
  }));
  return rows;
}

Result<> check_plus_needs(const sandbox::Setup& setup, const Deadline& deadline) {
  const sandbox::Setup widened = plus_setup(setup);
  const Execution tried = SMITH_TRY(sandbox::Python(widened, mbpp::for_checking()).run("import numpy", deadline));
  if (tried.end == StepEnd::completed) return {};
  return fail(Cause::input,
              "the tests of MBPP+ need numpy, which {} cannot import ({}). Install it there, or make an environment "
              "and name it:\n  python3 -m venv numpy-env && numpy-env/bin/pip install numpy\n  --python numpy-env",
              setup.python.executable, last_line_of(tried.output));
}

Result<> grade_row(const MbppRow& row, mbpp::AssertRunner& runner, const sandbox::Setup& setup, TaskResult& result,
                   const Deadline& deadline) {
  std::optional<std::string> failure = "No solution.";
  if (!trim(result.solution).empty()) {
    // The asserts count under MBPP+ too: three of its scripts compare nothing.
    const mbpp::TestResults asserts = SMITH_TRY(row.grader.grade(runner, result.solution, deadline));
    failure = asserts.ok() ? std::nullopt : std::optional(asserts.failures.front());
    result.refused =
        failure && (contains(*failure, "' is not allowed") || contains(*failure, "not available in the sandbox"));
  }
  if (!failure && !row.plus_script.empty()) failure = SMITH_TRY(plus_failure(row, setup, result.solution, deadline));
  result.status = failure ? Status::failed : Status::passed;
  result.reason = failure.value_or("");
  return {};
}

}  // namespace smith::eval
