#include "benchmarks/solutions.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/private_files.h"
#include "base/text.h"
#include "benchmarks/workers.h"
#include "schema/rows.h"
#include "tasks/function/judges.h"

namespace smith::benchmarks {
namespace {

using Solutions = std::map<std::string, std::vector<std::string>>;

Result<Solutions> read_solutions(const fs::path& path, const SolutionSuite& suite, const std::set<std::string>& known) {
  Solutions solutions;
  SMITH_TRY(for_each_row(path, [&](const Json& row) -> Result<> {
    std::string id = SMITH_TRY(read_task_id(row));
    if (!known.contains(id)) id = suite.own_id(id);
    if (!known.contains(id)) return fail(Cause::input, "task_id: {} is not in the data", id);
    std::string solution = SMITH_TRY(suite.read_solution(row, id));
    solutions[id].push_back(std::move(solution));
    return {};
  }));
  return solutions;
}

Result<Solutions> reference_solutions(const SolutionSuite& suite, const std::set<std::string>& ids) {
  Solutions solutions;
  for (const std::string& id : ids) {
    std::string reference = SMITH_TRY(suite.reference_solution(id));
    solutions[id].push_back(std::move(reference));
  }
  return solutions;
}

/// An ungraded result for each sample that is to be graded, in the order of the data.
Result<std::vector<eval::TaskResult>> submitted_solutions(const SolutionSuite& suite, const GradeRequest& request) {
  const std::set<std::string> known(suite.info().ids.begin(), suite.info().ids.end());
  std::set<std::string> chosen = request.ids.empty() ? known : std::set<std::string>();
  for (const std::string& given : request.ids) {
    const std::string id = known.contains(given) ? given : suite.own_id(given);
    if (!known.contains(id)) return fail(Cause::input, "--ids: {} is not in {}", given, request.data.string());
    chosen.insert(id);
  }
  Solutions solutions;
  if (!request.predictions.empty()) {
    solutions = SMITH_TRY(request.predictions == "gold" ? reference_solutions(suite, chosen)
                                                        : read_solutions(request.predictions, suite, known));
  }
  std::vector<eval::TaskResult> results;
  for (const std::string& id : suite.info().ids) {
    if (!chosen.contains(id)) continue;
    if (!request.ids.empty() || request.predictions.empty()) solutions.try_emplace(id, 1);
    int64_t sample = 0;
    for (std::string& solution : solutions[id])
      results.push_back({.id = id, .sample = ++sample, .solution = std::move(solution)});
  }
  return results;
}

Result<> screen_and_grade(const SolutionSuite& suite, eval::TaskResult& result, const Deadline& deadline) {
  const std::shared_ptr<void> kept = SMITH_TRY(suite.fetch(result.id, deadline));
  SMITH_TRY(suite.screen(result, deadline));
  return result.status == eval::Status::skipped ? Result<>() : suite.grade(result, "", deadline);
}

Result<GradeReport> grade_solutions(const SolutionSuiteOpener& open, const GradeRequest& request,
                                    const Deadline& deadline) {
  const sandbox::Setup setup = SMITH_TRY(sandbox::prepare(request.sandbox, deadline));
  const auto suite = SMITH_TRY(open({request.data, request.out, false, setup, request.context}));
  std::vector<eval::TaskResult> results = SMITH_TRY(submitted_solutions(*suite, request));
  SMITH_TRY(make_out_folder(request.out));
  const jail::Walls walls = SMITH_TRY(sandbox::Python(setup, {}).start(deadline));
  request.warn_about_walls(walls);
  SMITH_TRY(suite->prepare_grading(deadline));

  const Clock::time_point start = Clock::now();
  const auto grade = [&](size_t at) {
    if (const Result<> graded = screen_and_grade(*suite, results[at], deadline); !graded) {
      results[at].status = eval::Status::error;
      results[at].reason = graded.error().message;
    }
    return Result<>();
  };
  const auto show = [&](size_t /*at*/, size_t done) { request.show_count(done, results.size()); };
  SMITH_TRY(run_in_parallel(results.size(), request.jobs, grade, show, deadline));

  GradeReport report{eval::summarize(suite->info().name, results)};
  report.summary.total_time_seconds = seconds_since(start);
  const auto answered = static_cast<size_t>(std::ranges::count(results, 1, &eval::TaskResult::sample));
  if (request.ids.empty()) report.unanswered = suite->info().ids.size() - answered;
  return report;
}

}  // namespace

Result<std::string> read_task_id(const Json& row, const char* name) {
  const Json& id = member(row, name);
  if (id.is_number_integer()) return to_text(id);
  // pandas writes 2 as 2.0 in a column of integers that once had a missing value.
  if (const std::string text = to_text(id); id.is_number() && text.ends_with(".0"))
    return text.substr(0, text.size() - 2);
  if (id.is_string() && !id.get_ref<const std::string&>().empty()) return id.get<std::string>();
  if (id.is_null()) return fail(Cause::input, "{}: missing; expected an integer or a string", name);
  return fail(Cause::input, "{}: expected an integer or a string, found {}", name, first_bytes(to_text(id), 60));
}

Result<std::string> read_solution_member(const Json& row, const char* name) {
  const Json& solution = member(row, name);
  if (row.contains(name) && (solution.is_string() || solution.is_null())) return string_member(row, name);
  return fail(Cause::input, "{}: {}expected a string", name, row.contains(name) ? "" : "missing; ");
}

Result<> make_out_folder(const fs::path& out) {
  SMITH_TRY(check_plain_files(out, {"logs"}));
  if (const Result<> made = make_private_folders(out); !made)
    return fail(Cause::input, "--out: {}", made.error().message);
  return {};
}

Result<> require_numpy(std::string_view title, const sandbox::Setup& setup, const Deadline& deadline) {
  const Execution tried = SMITH_TRY(sandbox::Python(setup, functions::for_checking()).run("import numpy", deadline));
  if (tried.end == StepEnd::completed) return {};
  const std::string_view output = trim(tried.output);
  return fail(Cause::input,
              "the tests of {} need numpy, which {} cannot import ({}). Install it there, or make an environment "
              "and name it:\n  python3 -m venv numpy-env && numpy-env/bin/pip install numpy\n  --python numpy-env",
              title, setup.python.executable, first_bytes(output.substr(output.rfind('\n') + 1), 300));
}

Result<std::string> SolutionSuite::read_solution(const Json& row, const std::string& /*id*/) const {
  return read_solution_member(row, "solution");
}

Json SolutionSuite::write_solution(const eval::TaskResult& result) const { return {{"solution", result.solution}}; }

Result<> SolutionSuite::write_predictions(const eval::Evaluation& evaluation) const {
  std::string lines;
  for (const eval::TaskResult& result : evaluation.results) {
    if (!result.graded()) continue;
    Json row = {{"task_id", official_id(result.id)}};
    row.update(write_solution(result));
    lines += to_text(row) + "\n";
  }
  return write_private_file(evaluation.folder / "predictions.jsonl", lines);
}

decltype(Benchmark::grade) solution_grader(SolutionSuiteOpener open) {
  return std::bind_front(grade_solutions, std::move(open));
}

}  // namespace smith::benchmarks
