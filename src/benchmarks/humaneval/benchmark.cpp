#include "benchmarks/humaneval/benchmark.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "benchmarks/humaneval/grader.h"
#include "benchmarks/solutions.h"
#include "tasks/function/judges.h"
#include "tasks/function/problem.h"

namespace smith::humaneval {
namespace {

constexpr uint64_t kSolutionBytes = uint64_t{kSolutionMemoryMb} << 20;

const char* name_of_variant(bool is_plus) { return is_plus ? "humaneval-plus" : "humaneval"; }

Json settings_of_exercises(const std::map<std::string, Exercise>& exercises) {
  std::string text;
  for (const auto& [id, each] : exercises)
    text += to_text(
        Json::array({id, each.prompt.code, each.prompt.entry_point, each.reference, each.test, each.inputs_digest}));
  const Problem problem = functions::function_problem({.signature = "def f():", .stub = "def f():\n    'Task.'\n"}, {});
  return {{"data", eval::digest_of_data(exercises.size(), text)},
          {"prompt", eval::digest_of_prompt(problem.system_prompt, problem.statement)}};
}

class HumanEvalSuite : public benchmarks::SolutionSuite {
 public:
  HumanEvalSuite(bool is_plus, std::vector<Exercise> exercises, const sandbox::Setup& setup)
      : info_{.name = name_of_variant(is_plus),
              .limits = kHumanEvalLimits,
              .test_run_bytes = is_plus ? kSolutionBytes : 0},
        setup_(grading_setup(setup, is_plus)) {
    for (Exercise& each : exercises) exercises_.emplace(info_.ids.emplace_back(each.prompt.id), std::move(each));
    info_.settings = settings_of_exercises(exercises_);
  }

  [[nodiscard]] const eval::SuiteInfo& info() const override { return info_; }

  Result<> check(std::span<const std::string> ids, const Deadline& deadline) override {
    SMITH_TRY(prepare_grading(deadline));
    sandbox::Python python(setup_, functions::for_checking());
    for (const std::string& id : ids) {
      Exercise& each = exercises_.at(id);
      const sandbox::Frame question{each.prompt.code, each.prompt.entry_point, each.reference};
      each.prompt.examples =
          SMITH_TRY(python.call("humaneval.examples", "asserts", question, deadline).context("task " + id));
    }
    return {};
  }

  Result<> prepare_grading(const Deadline& deadline) override {
    // A fault in the data would otherwise count against every answer.
    sandbox::Python python(setup_, functions::for_checking());
    for (const auto& [id, each] : exercises_) {
      for (const auto& [field, source] :
           {std::pair("prompt with canonical_solution", &each.reference), {"test", &each.test}}) {
        const sandbox::Frame problem =
            SMITH_TRY(python.call("humaneval.grading", "syntax_problem", {*source}, deadline));
        if (!problem.empty()) return fail(Cause::input, "task {}: {}: not Python: {}", id, field, problem[0]);
      }
    }
    const auto uses_numpy = [](const auto& entry) { return contains(entry.second.test, "import numpy"); };
    return std::ranges::any_of(exercises_, uses_numpy) ? benchmarks::require_numpy("HumanEval+", setup_, deadline)
                                                       : Result<>();
  }

  [[nodiscard]] Result<session::Task> new_task(const std::string& id) const override {
    return task_of_prompt(exercises_.at(id).prompt, info_.name);
  }

  Result<> grade(eval::TaskResult& result, const std::string& /*model*/, const Deadline& deadline) const override {
    sandbox::Python python(setup_, functions::for_checking());
    SMITH_TRY(python.start(deadline));
    return grade_exercise(exercises_.at(result.id), python, result, deadline);
  }

  [[nodiscard]] Result<std::string> reference_solution(const std::string& id) const override {
    if (const std::string& reference = exercises_.at(id).reference; !reference.empty()) return reference;
    return fail(Cause::input, "task {} has no reference solution in `canonical_solution`", id);
  }

  [[nodiscard]] std::string own_id(const std::string& official) const override {
    return exercises_.contains("HumanEval/" + official) ? "HumanEval/" + official : official;
  }

  /// Of a row with both, each official package reads its own.
  [[nodiscard]] Result<std::string> read_solution(const Json& row, const std::string& id) const override {
    const Exercise& exercise = exercises_.at(id);
    const bool has_completion = !member(row, "completion").is_null();
    if (!member(row, "solution").is_null() && (exercise.is_plus || !has_completion))
      return benchmarks::read_solution_member(row, "solution");
    if (row.contains("solution") && !has_completion) return std::string();
    const std::string completion = SMITH_TRY(benchmarks::read_solution_member(row, "completion"));
    return exercise.prompt.code + completion;
  }

  [[nodiscard]] Json write_solution(const eval::TaskResult& result) const override {
    return {{"completion", completion_of(exercises_.at(result.id).prompt, result.solution)},
            {"solution", result.solution}};
  }

 private:
  eval::SuiteInfo info_;
  sandbox::Setup setup_;
  std::map<std::string, Exercise> exercises_;
};

benchmarks::Benchmark entry_of_variant(bool is_plus, datasets::DataSet data_set) {
  const auto open = [is_plus](const benchmarks::SuiteRequest& request) -> Result<std::unique_ptr<HumanEvalSuite>> {
    std::vector<Exercise> exercises = SMITH_TRY(read_exercises(request.data, is_plus));
    return std::make_unique<HumanEvalSuite>(is_plus, std::move(exercises), request.setup);
  };
  const auto task_of_run = [is_plus](const Json& definition,
                                     const benchmarks::Context& /*context*/) -> Result<session::Task> {
    const Prompt prompt = SMITH_TRY(schema::read<Prompt>(definition));
    return task_of_prompt(prompt, name_of_variant(is_plus));
  };
  return {.name = name_of_variant(is_plus),
          .title = "HumanEval",
          .limits = kHumanEvalLimits,
          .data_sets = {std::move(data_set)},
          .task_file_members = {"canonical_solution"},
          .task_from_definition = task_of_run,
          .open_suite = open,
          .grade = benchmarks::solution_grader(open),
          .grading_bytes = is_plus ? kSolutionBytes : 0};
}

}  // namespace

benchmarks::Benchmark benchmark() {
  return entry_of_variant(
      false,
      {.name = "humaneval",
       .splits = {{"test"}},
       .github_folder = "openai/human-eval/raw/463c980b59e818ace59f6f9803cd92c749ceae61/data",
       .file = {"HumanEval.jsonl.gz", 44'877, "b796127e635a67f93fb35c04f4cb03cf06f38c8072ee7cee8833d7bee06979ef"}});
}

benchmarks::Benchmark plus_benchmark() {
  return entry_of_variant(true, {.name = "humaneval-plus",
                                 .aliases = {"humaneval+"},
                                 .splits = {{"test"}},
                                 .github_folder = "evalplus/humanevalplus_release/releases/download/v0.1.10",
                                 .file = {"HumanEvalPlus.jsonl.gz", 925'932,
                                          "272720b90ac375502c8ed23cd791c2a93dfb22a911641a494da74a426c09f101"}});
}

}  // namespace smith::humaneval
