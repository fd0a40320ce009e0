#include "eval/grade_mbpp.h"

#include <memory>
#include <set>

#include "eval/workers.h"
#include "schema/codec.h"
#include "schema/rows.h"

namespace smith::eval {
namespace {

using Solutions = std::map<std::string, std::string>;

Result<Solutions> read_predictions(const fs::path& path, const std::set<std::string>& known) {
  Solutions solutions;
  SMITH_TRY(for_each_row(path, [&](const Json& row) -> Result<> {
    std::string id = SMITH_TRY(mbpp::read_task_id(row));
    if (!known.contains(id) && id.starts_with(kEvalPlusPrefix)) id.erase(0, kEvalPlusPrefix.size());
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

Result<Solutions> reference_solutions(const std::vector<MbppRow>& rows) {
  Solutions solutions;
  for (const MbppRow& row : rows) {
    if (row.grader.reference.empty())
      return fail(Cause::input, "task {} has no reference solution in `code`", row.id());
    solutions[row.id()] = row.grader.reference;
  }
  return solutions;
}

TaskResult grade_submission(const Submission& submission, mbpp::AssertRunner& runner, const sandbox::Setup& setup,
                            const Deadline& deadline) {
  TaskResult result{.id = submission.row.id(), .solution = submission.solution};
  if (const Result<> graded = grade_row(submission.row, runner, setup, result, deadline); !graded) {
    result.status = Status::error;
    result.reason = graded.error().message;
  }
  return result;
}

}  // namespace

Result<Submissions> read_submissions(const fs::path& data, const std::string& predictions,
                                     const std::vector<std::string>& ids, const std::string& benchmark) {
  std::vector<MbppRow> rows = SMITH_TRY(read_mbpp_rows(benchmark, data));
  std::set<std::string> known;
  for (const MbppRow& row : rows) known.insert(row.id());
  for (const std::string& id : ids) {
    if (!known.contains(id)) return fail(Cause::input, "--ids: {} is not in {}", id, data.string());
  }
  Solutions solutions =
      SMITH_TRY(predictions == "gold" ? reference_solutions(rows) : read_predictions(predictions, known));

  const std::set<std::string> chosen(ids.begin(), ids.end());
  Submissions submissions;
  for (MbppRow& row : rows) {
    if (chosen.empty() ? !solutions.contains(row.id()) : !chosen.contains(row.id())) continue;
    std::string solution = std::move(solutions[row.id()]);
    submissions.chosen.push_back({std::move(row), std::move(solution)});
  }
  if (ids.empty()) submissions.unanswered = rows.size() - submissions.chosen.size();
  return submissions;
}

Result<Summary> grade_mbpp(const std::vector<Submission>& submissions, const sandbox::Setup& setup, size_t jobs,
                           const std::function<void(size_t)>& progress, const Deadline& deadline) {
  const bool plus = !submissions.empty() && !submissions.front().row.plus_script.empty();
  if (plus) SMITH_TRY(check_plus_needs(setup, deadline));
  const Clock::time_point start = Clock::now();
  std::vector<TaskResult> results(submissions.size());
  const auto new_worker = [&]() -> Worker {
    return [&, runner = std::make_shared<mbpp::AssertRunner>(setup)](size_t at) -> Result<> {
      results[at] = grade_submission(submissions[at], *runner, setup, deadline);
      return {};
    };
  };
  const auto tell = [&](size_t /*at*/, size_t done) { progress(done); };
  SMITH_TRY(share_work(results.size(), jobs, new_worker, tell, deadline));

  Summary summary = summarize(plus ? "mbpp-plus" : "mbpp", results);
  summary.total_time_seconds = seconds_since(start);
  return summary;
}

}  // namespace smith::eval
