#include "benchmarks/humaneval/grader.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "base/text_file.h"
#include "benchmarks/solutions.h"
#include "fetch/digest.h"
#include "schema/rows.h"

namespace smith::humaneval {
namespace {

constexpr const char* kGradingModule = "humaneval.grading";
/// The limits of the official packages on a solution's whole test, in CPU time.
constexpr double kOfficialSeconds = 3;
constexpr double kPlusSeconds = 120;
constexpr std::string_view kOutOfTimeEnding = "code 124";  // As in grading.py.
/// The clock's limit is this many times as long. It only stops a solution that waits.
constexpr double kTimesOnTheClock = 5;

/// HumanEvalPlus-OriginFmt.jsonl has the arguments of this call the wrong way round, so that every answer fails.
std::string with_mended_root_test(const std::string& test) {
  return replace_all(test, "assert _poly(*candidate(*inp), inp) <=", "assert abs(_poly(*inp, candidate(*inp))) <=");
}

Result<Exercise> read_exercise(Json row, bool is_plus) {
  row["task_id"] = SMITH_TRY(benchmarks::read_task_id(row));
  row.erase("examples");
  Exercise exercise{.is_plus = is_plus};
  exercise.prompt = SMITH_TRY(schema::read<Prompt>(row));
  SMITH_TRY(spec_of_prompt(exercise.prompt));
  if (const std::string body = string_member(row, "canonical_solution"); !trim(body).empty())
    exercise.reference = exercise.prompt.code + body;
  if (is_plus && !member(row, "plus_input").is_null()) {
    if (exercise.reference.empty())
      return fail(Cause::input, "canonical_solution: missing; it gives the expected results");
    for (const char* name : {"base_input", "plus_input"})
      if (!member(row, name).is_array() && member(row, name) != Json::object())
        return fail(Cause::input, "{}: expected an array with the arguments of each call", name);
    return exercise;
  }
  exercise.test = with_mended_root_test(string_member(row, "test"));
  if (!contains(exercise.test, "def check("))
    return fail(Cause::input, "test: expected code that defines check(candidate)");
  if (is_plus && !contains(exercise.test, "inputs = ["))
    return fail(Cause::input,
                "plus_input: missing, and `test` is not one of HumanEval+. Plain HumanEval is `humaneval`");
  return exercise;
}

/// A line that Python wrote, with 0 for each number that a strict parser refuses: NaN, Infinity and any huge integer.
std::string with_plain_numbers(std::string_view line) {
  constexpr size_t kLongestNumber = 300;
  std::string plain;
  while (!line.empty()) {
    size_t end = 1;
    if (line[0] == '"') {
      while (end < line.size() && line[end] != '"') end += line[end] == '\\' ? 2U : 1U;
      ++end;
    } else if (!contains(",:[]{} ", line.substr(0, 1))) {
      end = line.find_first_of(",:[]{} \"");
    }
    const std::string_view token = line.substr(0, end);
    const bool is_refused = token == "NaN" || token.ends_with("Infinity") || token.size() > kLongestNumber;
    plain += is_refused && token[0] != '"' ? "0" : token;
    line.remove_prefix(token.size());
  }
  return plain;
}

Result<sandbox::Frame> run_tests_of(const Exercise& exercise, const std::string& solution, sandbox::Python& python,
                                    const Deadline& deadline) {
  if (exercise.test.empty())
    return python.call(kGradingModule, "compare_with_reference", {solution, exercise.inputs}, deadline);
  const Prompt& prompt = exercise.prompt;
  const std::string program = fmt::format("{}{}\n{}\ncheck({})", prompt.code, completion_of(prompt, solution),
                                          exercise.test, prompt.entry_point);
  const double seconds = exercise.is_plus ? kPlusSeconds : kOfficialSeconds;
  return python.call(kGradingModule, "run_program", {program, fmt::format("{}", seconds)}, deadline);
}

}  // namespace

Result<std::vector<Exercise>> read_exercises(const fs::path& path, bool is_plus) {
  std::vector<Exercise> exercises;
  std::set<std::string> ids;
  const auto take = [&](const Json& row, std::string_view line) -> Result<> {
    if (!row.is_object()) return fail(Cause::input, "expected an object");
    Exercise exercise = SMITH_TRY(read_exercise(row, is_plus));
    if (exercise.test.empty()) {
      if (line.empty())
        return fail(Cause::input, "rows with plus_input must be JSON Lines, as EvalPlus publishes them");
      exercise.inputs = line;
      exercise.inputs_digest = fetch::sha256_of_text(
          to_text(Json::array({member(row, "base_input"), member(row, "plus_input"), member(row, "atol")})));
    }
    if (!ids.insert(exercise.prompt.id).second)
      return fail(Cause::input, "task_id: {} comes twice", exercise.prompt.id);
    exercises.push_back(std::move(exercise));
    return {};
  };
  std::error_code ignored;
  const bool may_have_inputs = is_plus && fs::is_regular_file(path, ignored);
  const std::string text = may_have_inputs ? read_text_file(path, kMaxRowsFileBytes).value_or("") : "";
  const std::string_view first = trim(text).substr(0, trim(text).find('\n'));
  if (!first.starts_with('{') || !contains(first, "\"plus_input\"")) {
    SMITH_TRY(for_each_row(path, [&](const Json& row) { return take(row, ""); }));
    return exercises;
  }
  const std::vector<std::string_view> lines = split_lines(text);
  for (size_t at = 0; at < lines.size(); ++at) {
    if (trim(lines[at]).empty()) continue;
    const std::string place = fmt::format("{}: line {}", path.string(), at + 1);
    const Json row = SMITH_TRY(parse_json(with_plain_numbers(lines[at])).context(place));
    SMITH_TRY(take(row, lines[at]).context(place));
  }
  return exercises;
}

sandbox::Setup grading_setup(sandbox::Setup setup, bool is_plus) {
  setup = sandbox::with_kernel_walls_alone(std::move(setup));
  setup.config.max_execution_time_seconds = kTimesOnTheClock * (is_plus ? kPlusSeconds : kOfficialSeconds);
  setup.config.max_memory_mb = std::max(setup.config.max_memory_mb, kSolutionMemoryMb);
  return setup;
}

std::string completion_of(const Prompt& prompt, const std::string& solution) {
  if (solution.starts_with(prompt.code)) return solution.substr(prompt.code.size());
  if (trim(solution).empty()) return "";
  std::string completion = "\n";
  // Such an import must be the first statement, which it cannot be after the prompt.
  for (const std::string_view line : split_lines(solution))
    if (!line.starts_with("from __future__ import ")) completion += fmt::format("\n{}", line);
  return completion + "\n";
}

Result<> grade_exercise(const Exercise& exercise, sandbox::Python& python, eval::TaskResult& result,
                        const Deadline& deadline) {
  Result<sandbox::Frame> failure = sandbox::Frame{"No solution."};
  if (!trim(result.solution).empty()) failure = run_tests_of(exercise, result.solution, python, deadline);
  if (!failure) {
    const Error error = failure.error();
    if (error.cause != Cause::input) return fail(error);
    failure = sandbox::Frame{contains(error.message, kOutOfTimeEnding) ? "It ran past its time limit." : error.message};
  }
  if (!failure->empty() && failure->front() == "reference")
    return fail(Cause::input, "the data's canonical_solution raised {}", failure->back());
  result.status = failure->empty() ? eval::Status::passed : eval::Status::failed;
  result.reason = failure->empty() ? "" : failure->front();
  return {};
}

}  // namespace smith::humaneval
