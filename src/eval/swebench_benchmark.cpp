#include "eval/swebench_benchmark.h"

#include <map>

#include "base/private_files.h"
#include "benchmarks/swebench/problem.h"
#include "benchmarks/swebench/task.h"
#include "embedded/prompts/repo_system.txt.h"
#include "eval/grade_swebench.h"
#include "fetch/digest.h"

namespace smith::eval {
namespace {

/// What the usual project's tests take.
constexpr uint64_t kSwebenchTestBytes = uint64_t{2} << 30;

/// It leaves out the images' names, since a mirror is only a new address.
std::string swebench_data_digest(const std::map<std::string, swebench::Instance>& instances) {
  std::string text;
  for (const auto& [id, instance] : instances) {
    text += fetch::sha256_of_text(
        to_text(Json::array({id, instance.issue.statement, instance.tests.fail_to_pass, instance.tests.pass_to_pass})));
  }
  return digest_of_data(instances.size(), text);
}

class SwebenchBenchmark : public Benchmark {
 public:
  SwebenchBenchmark(std::vector<swebench::Instance> instances, SwebenchGrader grader)
      : info_{.name = "swebench",
              .limits = swebench::kSwebenchLimits,
              .has_workspaces = true,
              .test_run_bytes = kSwebenchTestBytes},
        grader_(std::move(grader)) {
    for (swebench::Instance& each : instances)
      instances_.emplace(info_.ids.emplace_back(each.issue.id), std::move(each));
    const std::string goal = swebench::swebench_goal({.id = "a", .statement = "Issue."}, "", false);
    info_.settings = {{"data", swebench_data_digest(instances_)},
                      {"prompt", digest_of_prompt(embedded::repo_system, goal)}};
  }

  [[nodiscard]] const BenchmarkInfo& info() const override { return info_; }

  Result<> check(std::span<const std::string> ids, const Deadline& deadline) override {
    // What one image lacks is that task's error. The first stands for what the host lacks.
    SMITH_TRY(
        swebench::require_runnable(instances_.at(ids.front()).issue.image, grader_.images, grader_.setup, deadline));
    std::vector<swebench::Instance> needy;
    for (const std::string& id : ids)
      if (!instances_.at(id).needs_network.empty()) needy.push_back(instances_.at(id));
    if (!needy.empty()) grader_.images.progress.notice(network_notice(needy));
    return {};
  }

  [[nodiscard]] Result<std::shared_ptr<void>> fetch(const std::string& id, const Deadline& deadline) const override {
    swebench::HeldImage image =
        SMITH_TRY(swebench::hold_image(instances_.at(id).issue.image, grader_.images, grader_.setup, deadline));
    return std::make_shared<swebench::HeldImage>(std::move(image));
  }

  [[nodiscard]] Result<session::Task> new_task(const std::string& id) const override {
    return swebench::new_swebench_task({.issue = instances_.at(id).issue}, grader_.images);
  }

  Result<> grade(TaskResult& result, const std::string& model, const Deadline& deadline) const override {
    const swebench::Grade grade =
        SMITH_TRY(grader_.grade(instances_.at(result.id), {result.id, model, result.solution}, deadline));
    record_grade(grade, result);
    return {};
  }

  Result<> write_predictions(const Evaluation& evaluation) const override {
    std::string lines;
    std::vector<swebench::Grade> grades;
    std::vector<std::string> unanswered;
    for (const TaskResult& result : evaluation.results) {
      // A patch that could not be graded here is still an answer, which the official harness may grade.
      if (Result<swebench::Grade> grade = schema::read<swebench::Grade>(result.details)) {
        lines +=
            to_text(schema::write(swebench::Prediction{result.id, evaluation.manifest.model, result.solution})) + "\n";
        grades.push_back(std::move(*grade));
      } else {
        unanswered.push_back(result.id);
      }
    }
    SMITH_TRY(write_official_summary(evaluation.folder, {.model = evaluation.manifest.model}, grades, unanswered));
    return write_private_file(evaluation.folder / "predictions.jsonl", lines);
  }

 private:
  BenchmarkInfo info_;
  std::map<std::string, swebench::Instance> instances_;
  SwebenchGrader grader_;
};

}  // namespace

Result<std::unique_ptr<Benchmark>> open_swebench(const fs::path& data, const fs::path& folder,
                                                 swebench::ImageSource images, const sandbox::Setup& setup) {
  std::vector<swebench::Instance> instances = SMITH_TRY(read_swebench_data(data));
  return std::make_unique<SwebenchBenchmark>(std::move(instances), SwebenchGrader{folder, std::move(images), setup});
}

}  // namespace smith::eval
