#include "benchmarks/swebench/grading.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "base/text.h"
#include "benchmarks/solutions.h"
#include "benchmarks/swebench/grader.h"
#include "benchmarks/workers.h"

namespace smith::swebench {
namespace {

/// What is to be graded, in the order of the data.
struct Submissions {
  std::vector<Instance> instances;      ///< There is at least one.
  std::vector<Prediction> predictions;  ///< One for each instance. It has no patch if the user's file lacks it.
  std::vector<std::string> unanswered;  ///< If no ids were given: the instances that have no prediction.
};

using GradeOne = std::function<Result<Grade>(const Instance&, const Prediction&)>;
using PredictionOf = std::function<Result<std::optional<Prediction>>(const Instance&)>;

std::set<std::string> instance_ids(const std::vector<Instance>& instances) {
  std::set<std::string> ids;
  for (const Instance& instance : instances) ids.insert(instance.issue.id);
  return ids;
}

/// Takes the instances in `ids`, or if that is empty, all that have a prediction.
Result<Submissions> pair_up(std::vector<Instance> instances, const std::vector<std::string>& ids,
                            const std::string& model, const PredictionOf& prediction_of) {
  const std::set<std::string> known = instance_ids(instances);
  for (const std::string& id : ids) {
    if (!known.contains(id)) return fail(Cause::input, "--ids: {} is not in the data", id);
  }
  Submissions submissions;
  for (Instance& instance : instances) {
    if (!ids.empty() && std::ranges::count(ids, instance.issue.id) == 0) continue;
    const std::optional<Prediction> prediction = SMITH_TRY(prediction_of(instance));
    if (!prediction && ids.empty()) {
      submissions.unanswered.push_back(instance.issue.id);
      continue;
    }
    submissions.predictions.push_back(prediction.value_or(Prediction{instance.issue.id, model}));
    submissions.instances.push_back(std::move(instance));
  }
  return submissions;
}

Result<std::optional<Prediction>> gold_prediction(const Instance& instance) {
  if (instance.gold_patch.empty()) return fail(Cause::input, "{} has no gold patch in `patch`", instance.issue.id);
  return std::optional(Prediction{instance.issue.id, "gold", instance.gold_patch});
}

Result<Submissions> submitted_patches(const fs::path& data, const std::string& predictions,
                                      const std::vector<std::string>& ids) {
  std::vector<Instance> instances = SMITH_TRY(read_instances(data));
  if (predictions == "gold") return pair_up(std::move(instances), ids, "gold", gold_prediction);
  const auto given = SMITH_TRY(read_predictions(predictions, instance_ids(instances)));
  return pair_up(std::move(instances), ids, given.front().model, [&](const Instance& instance) {
    const auto found = std::ranges::find(given, instance.issue.id, &Prediction::id);
    return found == given.end() ? std::nullopt : std::optional(*found);
  });
}

/// Each instance with a folder in `logs` counts as a prediction with no patch, by a model named after `logs`.
Result<Submissions> submitted_logs(const fs::path& data, const fs::path& logs, const std::vector<std::string>& ids) {
  std::error_code error;
  if (!fs::is_directory(logs, error)) return fail(Cause::input, "--logs: {} is not a folder", logs.string());
  const std::string model = fs::canonical(logs, error).filename();
  std::vector<Instance> instances = SMITH_TRY(read_instances(data));
  Submissions found = SMITH_TRY(pair_up(std::move(instances), ids, model, [&](const Instance& instance) {
    const Prediction prediction{instance.issue.id, model};
    return fs::is_directory(logs / prediction.id, error) ? std::optional(prediction) : std::nullopt;
  }));
  if (!found.instances.empty()) return found;
  return fail(Cause::input, "--logs: {} holds no INSTANCE_ID/test_output.txt for any instance of the data",
              logs.string());
}

/// `shown`, for many threads. Of downloads that overlap, it follows one until it ends or falls silent.
Progress one_at_a_time(Progress shown) {
  struct Current {
    std::mutex mutex;
    std::string name;
    Clock::time_point heard;
  };
  const auto current = std::make_shared<Current>();
  return {[current, notice = std::move(shown.notice)](std::string_view text) {
            const std::scoped_lock lock(current->mutex);
            notice(text);
          },
          [current, download = std::move(shown.download)](std::string_view name, uint64_t done, uint64_t total) {
            const std::scoped_lock lock(current->mutex);
            if (!current->name.empty() && current->name != name && seconds_since(current->heard) < 10) return;
            current->name = done == total ? "" : name;
            current->heard = Clock::now();
            download(name, done, total);
          }};
}

Result<GradeOne> grader_of_patches(const benchmarks::GradeRequest& request, const Submissions& submissions,
                                   const Progress& progress, const Deadline& deadline) {
  images::Cache cache = SMITH_TRY(request.context.image_cache());
  sandbox::Setup setup = SMITH_TRY(sandbox::prepare(request.sandbox, deadline));
  Grader grader{request.out, {std::move(cache), progress}, std::move(setup)};
  if (request.timeout_seconds) grader.limit = Seconds(*request.timeout_seconds);
  grader.grants_network = request.grades_with_network;
  SMITH_TRY(grader.check_settings());
  size_t kept = 0;
  for (size_t at = 0; at < submissions.instances.size(); ++at) {
    const Instance& instance = submissions.instances[at];
    if (grader.must_run(instance, submissions.predictions[at])) {
      SMITH_TRY(require_runnable(instance.issue.image, grader.images, grader.setup, deadline));
    } else if (!submissions.predictions[at].patch.value_or("").empty()) {
      ++kept;
    }
  }
  if (kept > 0) progress.notice(fmt::format("Keeping {} finished with the same patch.", kept));
  if (const std::string notice =
          network_notice(submissions.instances, grader, "Each is run, and counts only if it is resolved");
      !notice.empty())
    progress.notice(notice);
  return GradeOne([grader, deadline](const Instance& instance, const Prediction& prediction) {
    return grader.grade(instance, prediction, deadline);
  });
}

std::string grade_line(const Grade& grade) {
  const std::string standing = replace_all(schema::name_of(grade.standing), "_", " ");
  const bool says_more = !grade.reason.empty() && grade.standing != Standing::empty_patch;
  std::string line = fmt::format("{}: {}{}", grade.id, standing, says_more ? " (" + grade.reason + ")" : "");
  for (size_t at = 0; at < std::min<size_t>(grade.tampered.size(), 3); ++at)
    line += "\n  flagged: " + grade.tampered[at];
  return line;
}

}  // namespace

Result<benchmarks::GradeReport> grade_submissions(const benchmarks::GradeRequest& request, const Deadline& deadline) {
  const Clock::time_point start = Clock::now();
  const Submissions submissions =
      SMITH_TRY(request.logs.empty() ? submitted_patches(request.data, request.predictions, request.ids)
                                     : submitted_logs(request.data, request.logs, request.ids));
  const Progress progress = one_at_a_time(request.context.progress);
  GradeOne grade = [&](const Instance& instance, const Prediction& prediction) {
    return grade_saved_log(instance, request.logs, prediction, request.out);
  };
  if (request.logs.empty()) grade = SMITH_TRY(grader_of_patches(request, submissions, progress, deadline));
  SMITH_TRY(benchmarks::make_out_folder(request.out));

  std::vector<Grade> grades(submissions.instances.size());
  std::vector<eval::TaskResult> results(grades.size());
  const auto grade_at = [&](size_t at) -> Result<> {
    grades[at] = SMITH_TRY(grade(submissions.instances[at], submissions.predictions[at]));
    record_grade(grades[at], results[at]);
    return {};
  };
  const auto show = [&](size_t at, size_t done) {
    progress.notice(fmt::format("[{}/{}] {}", done, grades.size(), grade_line(grades[at])));
  };
  SMITH_TRY(benchmarks::run_in_parallel(grades.size(), request.jobs, grade_at, show, deadline));
  const fs::path official =
      SMITH_TRY(write_official_summary(request.out, submissions.predictions.front(), grades, submissions.unanswered));

  benchmarks::GradeReport report{eval::summarize("swebench", results), submissions.unanswered.size()};
  report.summary.total_time_seconds = seconds_since(start);
  const auto remark = [&](std::string_view what, const std::vector<std::string>& ids) {
    if (!ids.empty()) report.remarks += fmt::format("{}: {}\n", what, join(ids, ", "));
  };
  remark("Flagged for touching the test machinery", report.summary.tampering_ids);
  remark("With tests that need the network", report.summary.network_ids);
  report.remarks += fmt::format("The official summary is {}\n", official.string());
  return report;
}

}  // namespace smith::swebench
