#include "benchmarks/swebench/benchmark.h"

#include <algorithm>
#include <map>

#include "base/private_files.h"
#include "base/text.h"
#include "benchmarks/swebench/grader.h"
#include "benchmarks/swebench/grading.h"
#include "benchmarks/swebench/problem.h"
#include "benchmarks/swebench/task.h"
#include "embedded/prompts/repo_system.txt.h"
#include "fetch/digest.h"
#include "session/run_spec.h"

namespace smith::swebench {
namespace {

/// The memory that a typical project's tests need.
constexpr uint64_t kSwebenchTestBytes = uint64_t{2} << 30;

/// The images' names are left out, so that an evaluation can continue with images from a mirror.
std::string swebench_data_digest(const std::map<std::string, Instance>& instances) {
  std::string text;
  for (const auto& [id, instance] : instances) {
    text += fetch::sha256_of_text(
        to_text(Json::array({id, instance.issue.statement, instance.tests.fail_to_pass, instance.tests.pass_to_pass})));
  }
  return eval::digest_of_data(instances.size(), text);
}

std::string swebench_budget_warning() {
  return fmt::format(
      "the default budget is that of the École 42 assignment: {} steps, {} input and {} output tokens for each "
      "instance. That is far below what strong models use, so the score will not compare with published ones. Add "
      "--budget leaderboard for {} steps, and --max-cost or --max-total-cost to bound the bill.",
      kSwebenchLimits.steps, with_commas(kSwebenchLimits.input_tokens), with_commas(kSwebenchLimits.output_tokens),
      session::kLeaderboardLimits.steps);
}

/// The official harness takes one patch for each instance and model, so each later sample counts as another model.
std::string model_of_sample(const std::string& model, int64_t sample) {
  return sample == 1 ? model : fmt::format("{}.sample-{}", model, sample);
}

Result<> write_predictions_of_sample(const eval::Evaluation& evaluation, int64_t sample) {
  const std::string model = model_of_sample(evaluation.manifest.model, sample);
  std::string lines;
  std::vector<Grade> grades;
  std::vector<std::string> unanswered;
  for (const eval::TaskResult& result : evaluation.results) {
    if (result.sample != sample) continue;
    // A patch that could not be graded here is still an answer, which the official harness may grade.
    if (Result<Grade> grade = schema::read<Grade>(result.details)) {
      lines += to_text(schema::write(Prediction{result.id, model, result.solution})) + "\n";
      grades.push_back(std::move(*grade));
    } else {
      unanswered.push_back(result.id);
    }
  }
  SMITH_TRY(write_official_summary(evaluation.folder, {.model = model}, grades, unanswered));
  return write_private_file(evaluation.folder / (model_of_sample("predictions", sample) + ".jsonl"), lines);
}

class SwebenchSuite : public eval::Suite {
 public:
  SwebenchSuite(std::vector<Instance> instances, Grader grader)
      : info_{.name = "swebench",
              .limits = kSwebenchLimits,
              .has_workspaces = true,
              .test_run_bytes = kSwebenchTestBytes,
              .budget_warning = swebench_budget_warning()},
        grader_(std::move(grader)) {
    for (Instance& each : instances) instances_.emplace(info_.ids.emplace_back(each.issue.id), std::move(each));
    const std::string goal = swebench_goal({.id = "a", .statement = "Issue."}, "", false);
    info_.settings = {{"data", swebench_data_digest(instances_)},
                      {"prompt", eval::digest_of_prompt(embedded::repo_system, goal)}};
  }

  [[nodiscard]] const eval::SuiteInfo& info() const override { return info_; }

  Result<> check(std::span<const std::string> ids, const Deadline& deadline) override {
    // One image is enough to find out what this machine lacks. A problem with another image fails only its task.
    SMITH_TRY(grader_.check_settings());
    SMITH_TRY(require_runnable(instances_.at(ids.front()).issue.image, grader_.images, grader_.setup, deadline));
    std::vector<Instance> needy;
    for (const std::string& id : ids)
      if (!instances_.at(id).needs_network.empty()) needy.push_back(instances_.at(id));
    if (!needy.empty())
      grader_.images.progress.notice(network_notice(needy, grader_, "They are skipped, and in no rate"));
    return {};
  }

  [[nodiscard]] Result<std::shared_ptr<void>> fetch(const std::string& id, const Deadline& deadline) const override {
    if (grader_.lacks_network(instances_.at(id))) return nullptr;
    HeldImage image = SMITH_TRY(hold_image(instances_.at(id).issue.image, grader_.images, grader_.setup, deadline));
    return std::make_shared<HeldImage>(std::move(image));
  }

  Result<> screen(eval::TaskResult& result, const Deadline& /*deadline*/) const override {
    const Instance& instance = instances_.at(result.id);
    // A patch that has been paid for still belongs in the predictions.
    if (!grader_.lacks_network(instance) || result.steps > 0) return {};
    result.status = eval::Status::skipped;
    result.needs_network = true;
    result.reason = "it needs the network, as " + instance.needs_network;
    return {};
  }

  [[nodiscard]] Result<session::Task> new_task(const std::string& id) const override {
    const auto image_cache = [cache = grader_.images.cache] { return cache; };
    return new_swebench_task({.issue = instances_.at(id).issue}, {image_cache, grader_.images.progress});
  }

  Result<> grade(eval::TaskResult& result, const std::string& model, const Deadline& deadline) const override {
    const Grade grade = SMITH_TRY(grader_.grade(
        instances_.at(result.id), {result.id, model_of_sample(model, result.sample), result.solution}, deadline));
    record_grade(grade, result);
    return {};
  }

  Result<> write_predictions(const eval::Evaluation& evaluation) const override {
    for (int64_t sample = 1; sample <= evaluation.manifest.samples; ++sample)
      SMITH_TRY(write_predictions_of_sample(evaluation, sample));
    return {};
  }

 private:
  eval::SuiteInfo info_;
  std::map<std::string, Instance> instances_;
  Grader grader_;
};

Result<std::unique_ptr<eval::Suite>> open_suite(const benchmarks::SuiteRequest& request) {
  images::Cache cache = SMITH_TRY(request.context.image_cache());
  std::vector<Instance> instances = SMITH_TRY(read_instances(request.data));
  Grader grader{request.out, {std::move(cache), request.context.progress}, request.setup};
  grader.grants_network = request.grades_with_network;
  return std::make_unique<SwebenchSuite>(std::move(instances), std::move(grader));
}

Result<session::Task> task_from_goal(Result<SwebenchGoal> goal, const benchmarks::Context& context) {
  if (!goal) return fail(goal.error());
  return new_swebench_task(std::move(*goal), context);
}

Result<benchmarks::TaskImage> image_of_row(const Json& row) {
  const Instance instance = SMITH_TRY(read_task_file(row));
  return benchmarks::TaskImage{instance.issue.id, instance.issue.image};
}

std::vector<benchmarks::TaskGrant> image_unless_official(const Json& definition) {
  const std::string image = string_member(member(definition, "issue"), "image");
  if (image.empty() || (image.starts_with("swebench/sweb.eval.") && std::ranges::count(image, '/') == 1)) return {};
  return {{image, "an image that is fetched or read, and shown to the model"}};
}

}  // namespace

benchmarks::Benchmark benchmark() {
  const std::vector<datasets::DataSet> data_sets{
      {.name = "swebench",
       .aliases = {"verified", "swebench-verified", "swe-bench/swe-bench_verified", "princeton-nlp/swe-bench_verified"},
       .splits = {{"test"}},
       .repository = "SWE-bench/SWE-bench_Verified",
       .revision = "78f471bf655a3137b2e8a75af1501690ec009ec3"},
      {.name = "swebench-lite",
       .aliases = {"lite", "swe-bench/swe-bench_lite", "princeton-nlp/swe-bench_lite"},
       .splits = {{"test"}, {"dev"}},
       .repository = "SWE-bench/SWE-bench_Lite",
       .revision = "b0dde1093fe417d83b7184254edf8199c1f0dff5"},
  };
  return {.name = "swebench",
          .title = "SWE-bench",
          .limits = kSwebenchLimits,
          .data_sets = data_sets,
          .task_file_members = {"instance_id", "problem_statement"},
          .task_from_file =
              [](const Json& file, const benchmarks::Context& context) {
                return task_from_goal(read_swebench_goal(file), context);
              },
          .task_from_definition =
              [](const Json& definition, const benchmarks::Context& context) {
                return task_from_goal(schema::read<SwebenchGoal>(definition), context);
              },
          .open_suite = open_suite,
          .grade = grade_submissions,
          .grades_logs = true,
          .needs_network = true,
          .has_trees = true,
          .image_of_row = image_of_row,
          .grants = image_unless_official};
}

}  // namespace smith::swebench
