#include "benchmarks/solutions.h"

#include <map>
#include <set>

#include "base/private_files.h"
#include "base/text.h"
#include "benchmarks/workers.h"
#include "schema/rows.h"

namespace smith::benchmarks {
namespace {

using Solutions = std::map<std::string, std::string>;

Result<Solutions> read_solutions(const fs::path& path, const SolutionSuite& suite, const std::set<std::string>& known) {
  Solutions solutions;
  SMITH_TRY(for_each_row(path, [&](const Json& row) -> Result<> {
    std::string id = SMITH_TRY(read_task_id(row));
    if (!known.contains(id)) id = suite.own_id(id);
    if (!known.contains(id)) return fail(Cause::input, "task_id: {} is not in the data", id);
    // Null is how an agent says that it found no answer.
    const Json& solution = member(row, "solution");
    if (!row.contains("solution") || !(solution.is_string() || solution.is_null())) {
      return fail(Cause::input, "solution: {}expected a string", row.contains("solution") ? "" : "missing; ");
    }
    if (!solutions.emplace(id, string_member(row, "solution")).second) {
      return fail(Cause::input, "task_id: {} comes twice", id);
    }
    return {};
  }));
  return solutions;
}

Result<Solutions> reference_solutions(const SolutionSuite& suite) {
  Solutions solutions;
  for (const std::string& id : suite.info().ids) {
    std::string reference = SMITH_TRY(suite.reference_solution(id));
    solutions.emplace(id, std::move(reference));
  }
  return solutions;
}

/// An ungraded result for each task that is to be graded, in the order of the data.
Result<std::vector<eval::TaskResult>> submitted_solutions(const SolutionSuite& suite, const GradeRequest& request) {
  const std::set<std::string> known(suite.info().ids.begin(), suite.info().ids.end());
  for (const std::string& id : request.ids) {
    if (!known.contains(id)) return fail(Cause::input, "--ids: {} is not in {}", id, request.data.string());
  }
  Solutions solutions = SMITH_TRY(request.predictions == "gold" ? reference_solutions(suite)
                                                                : read_solutions(request.predictions, suite, known));
  const std::set<std::string> chosen(request.ids.begin(), request.ids.end());
  std::vector<eval::TaskResult> results;
  for (const std::string& id : suite.info().ids) {
    if (chosen.empty() ? solutions.contains(id) : chosen.contains(id))
      results.push_back({.id = id, .solution = std::move(solutions[id])});
  }
  return results;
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
    if (const Result<> graded = suite->grade(results[at], "", deadline); !graded) {
      results[at].status = eval::Status::error;
      results[at].reason = graded.error().message;
    }
    return Result<>();
  };
  const auto show = [&](size_t /*at*/, size_t done) { request.show_count(done, results.size()); };
  SMITH_TRY(run_in_parallel(results.size(), request.jobs, grade, show, deadline));

  GradeReport report{eval::summarize(suite->info().name, results)};
  report.summary.total_time_seconds = seconds_since(start);
  if (request.ids.empty()) report.unanswered = suite->info().ids.size() - results.size();
  return report;
}

}  // namespace

Result<std::string> read_task_id(const Json& row) {
  const Json& id = member(row, "task_id");
  if (id.is_number_integer()) return to_text(id);
  // pandas writes 2 as 2.0 in a column of integers that once had a missing value.
  if (const std::string text = to_text(id); id.is_number() && text.ends_with(".0"))
    return text.substr(0, text.size() - 2);
  if (id.is_string() && !id.get_ref<const std::string&>().empty()) return id.get<std::string>();
  if (id.is_null()) return fail(Cause::input, "task_id: missing; expected an integer or a string");
  return fail(Cause::input, "task_id: expected an integer or a string, found {}", first_bytes(to_text(id), 60));
}

Result<> make_out_folder(const fs::path& out) {
  SMITH_TRY(check_plain_files(out, {"logs"}));
  if (const Result<> made = make_private_folders(out); !made)
    return fail(Cause::input, "--out: {}", made.error().message);
  return {};
}

Result<> SolutionSuite::write_predictions(const eval::Evaluation& evaluation) const {
  std::string lines;
  for (const eval::TaskResult& result : evaluation.results)
    if (result.graded()) lines += to_text({{"task_id", official_id(result.id)}, {"solution", result.solution}}) + "\n";
  return write_private_file(evaluation.folder / "predictions.jsonl", lines);
}

decltype(Benchmark::grade) solution_grader(SolutionSuiteOpener open) {
  return std::bind_front(grade_solutions, std::move(open));
}

}  // namespace smith::benchmarks
