#include "eval/grade_mbpp.h"

#include <atomic>
#include <mutex>
#include <set>
#include <thread>

#include "base/text.h"
#include "schema/codec.h"
#include "schema/rows.h"

namespace smith::eval {
namespace {

using Solutions = std::map<std::string, std::string>;

Result<Solutions> read_predictions(const fs::path& path, const std::set<std::string>& known) {
  Solutions solutions;
  SMITH_TRY(for_each_row(path, [&](const Json& row) -> Result<> {
    const std::string id = SMITH_TRY(tasks::read_task_id(row));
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

Result<Solutions> reference_solutions(const std::vector<tasks::MbppGrader>& graders) {
  Solutions solutions;
  for (const tasks::MbppGrader& grader : graders) {
    if (grader.reference.empty())
      return fail(Cause::input, "task {} has no reference solution in `code`", grader.task.id);
    solutions[grader.task.id] = grader.reference;
  }
  return solutions;
}

Result<tasks::TestResults> grade_one(const Submission& submission, tasks::AssertRunner& runner,
                                     const Deadline& deadline) {
  if (!submission.solution || trim(*submission.solution).empty())
    return tasks::TestResults{.failures = {"No solution."}};
  return submission.grader.grade(runner, *submission.solution, deadline);
}

void count(Summary& summary, const std::string& id, const Result<tasks::TestResults>& results) {
  ++summary.total;
  if (results && results->ok()) {
    ++summary.passed;
    summary.passed_ids.push_back(id);
    return;
  }
  (results ? summary.failed_ids : summary.error_ids).push_back(id);
  const std::string& reason = summary.reasons[id] = results ? results->failures.front() : results.error().message;
  if (contains(reason, "' is not allowed") || contains(reason, "not available in the sandbox")) {
    summary.refused_ids.push_back(id);
  }
}

}  // namespace

Result<Submissions> read_submissions(const fs::path& data, const std::string& predictions,
                                     const std::vector<std::string>& ids) {
  std::vector<tasks::MbppGrader> graders = SMITH_TRY(tasks::read_mbpp_data(data));
  std::set<std::string> known;
  for (const tasks::MbppGrader& grader : graders) known.insert(grader.task.id);
  for (const std::string& id : ids) {
    if (!known.contains(id)) return fail(Cause::input, "--ids: {} is not in {}", id, data.string());
  }
  const Solutions solutions =
      SMITH_TRY(predictions == "gold" ? reference_solutions(graders) : read_predictions(predictions, known));

  const std::set<std::string> chosen(ids.begin(), ids.end());
  std::vector<Submission> submissions;
  for (tasks::MbppGrader& grader : graders) {
    const auto solution = solutions.find(grader.task.id);
    if (chosen.empty() ? solution == solutions.end() : !chosen.contains(grader.task.id)) continue;
    submissions.push_back(
        {std::move(grader), solution == solutions.end() ? std::nullopt : std::optional(solution->second)});
  }
  const size_t unanswered = ids.empty() ? graders.size() - submissions.size() : 0;
  return Submissions{std::move(submissions), unanswered};
}

Result<Summary> grade_mbpp(const std::vector<Submission>& submissions, const sandbox::Setup& setup, size_t jobs,
                           const std::function<void(size_t)>& progress, const Deadline& deadline) {
  const Clock::time_point start = Clock::now();
  std::vector<Result<tasks::TestResults>> results(submissions.size());
  std::atomic<size_t> next = 0;
  std::mutex reporting;
  size_t done = 0;
  const auto work = [&] {
    tasks::AssertRunner runner(setup);
    for (size_t at = next++; at < submissions.size() && deadline.check(); at = next++) {
      results[at] = grade_one(submissions[at], runner, deadline);
      const std::scoped_lock lock(reporting);
      progress(++done);
    }
  };
  {
    std::vector<std::jthread> workers;
    while (workers.size() < std::min(jobs, submissions.size())) workers.emplace_back(work);
  }
  SMITH_TRY(deadline.check());

  Summary summary{.benchmark = "mbpp", .total_time_seconds = seconds_since(start)};
  for (size_t at = 0; at < submissions.size(); ++at) count(summary, submissions[at].grader.task.id, results[at]);
  return summary;
}

}  // namespace smith::eval
