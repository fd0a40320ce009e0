#include "eval/swebench_submissions.h"

#include <algorithm>
#include <set>

#include "eval/workers.h"

namespace smith::eval {
namespace {

using PredictionOf = std::function<Result<std::optional<swebench::Prediction>>(const swebench::Instance&)>;

std::set<std::string> instance_ids(const std::vector<swebench::Instance>& instances) {
  std::set<std::string> ids;
  for (const swebench::Instance& instance : instances) ids.insert(instance.issue.id);
  return ids;
}

Result<SwebenchSubmissions> pair_up(std::vector<swebench::Instance> instances, const std::vector<std::string>& ids,
                                    const std::string& model, const PredictionOf& prediction_of) {
  const std::set<std::string> known = instance_ids(instances);
  for (const std::string& id : ids) {
    if (!known.contains(id)) return fail(Cause::input, "--ids: {} is not in the data", id);
  }
  SwebenchSubmissions submissions;
  for (swebench::Instance& instance : instances) {
    if (!ids.empty() && std::ranges::count(ids, instance.issue.id) == 0) continue;
    const std::optional<swebench::Prediction> prediction = SMITH_TRY(prediction_of(instance));
    if (!prediction && ids.empty()) {
      submissions.unanswered.push_back(instance.issue.id);
      continue;
    }
    submissions.predictions.push_back(prediction.value_or(swebench::Prediction{instance.issue.id, model}));
    submissions.instances.push_back(std::move(instance));
  }
  return submissions;
}

Result<std::optional<swebench::Prediction>> gold_prediction(const swebench::Instance& instance) {
  if (instance.gold_patch.empty()) return fail(Cause::input, "{} has no gold patch in `patch`", instance.issue.id);
  return std::optional(swebench::Prediction{instance.issue.id, "gold", instance.gold_patch});
}

}  // namespace

Result<SwebenchSubmissions> read_swebench_submissions(const fs::path& data, const std::string& predictions,
                                                      const std::vector<std::string>& ids) {
  std::vector<swebench::Instance> instances = SMITH_TRY(read_swebench_data(data));
  if (predictions == "gold") return pair_up(std::move(instances), ids, "gold", gold_prediction);
  const auto given = SMITH_TRY(swebench::read_predictions(predictions, instance_ids(instances)));
  return pair_up(std::move(instances), ids, given.front().model, [&](const swebench::Instance& instance) {
    const auto found = std::ranges::find(given, instance.issue.id, &swebench::Prediction::id);
    return found == given.end() ? std::nullopt : std::optional(*found);
  });
}

Result<SwebenchSubmissions> find_swebench_logs(const fs::path& data, const fs::path& logs,
                                               const std::vector<std::string>& ids) {
  std::error_code error;
  if (!fs::is_directory(logs, error)) return fail(Cause::input, "--logs: {} is not a folder", logs.string());
  const std::string model = fs::canonical(logs, error).filename();
  std::vector<swebench::Instance> instances = SMITH_TRY(read_swebench_data(data));
  SwebenchSubmissions found =
      SMITH_TRY(pair_up(std::move(instances), ids, model, [&](const swebench::Instance& instance) {
        const swebench::Prediction prediction{instance.issue.id, model};
        return fs::is_directory(logs / prediction.id, error) ? std::optional(prediction) : std::nullopt;
      }));
  if (!found.instances.empty()) return found;
  return fail(Cause::input, "--logs: {} holds no INSTANCE_ID/test_output.txt for any instance of the data",
              logs.string());
}

Result<std::vector<swebench::Grade>> grade_all(const SwebenchSubmissions& submissions, size_t jobs,
                                               const GradeOne& grade,
                                               const std::function<void(const swebench::Grade&, size_t)>& tell,
                                               const Deadline& deadline) {
  std::vector<swebench::Grade> grades(submissions.instances.size());
  const auto grade_at = [&](size_t at) -> Result<> {
    grades[at] = SMITH_TRY(grade(submissions.instances[at], submissions.predictions[at]));
    return {};
  };
  const auto tell_of = [&](size_t at, size_t done) { tell(grades[at], done); };
  SMITH_TRY(share_work(grades.size(), jobs, [&] { return Worker(grade_at); }, tell_of, deadline));
  return grades;
}

}  // namespace smith::eval
