#include "eval/mbpp_benchmark.h"

#include <map>

#include "base/private_files.h"
#include "base/text.h"
#include "benchmarks/mbpp/task.h"
#include "eval/mbpp_suite.h"

namespace smith::eval {
namespace {

std::string mbpp_data_digest(const std::map<std::string, MbppRow>& rows) {
  std::string text;
  for (const auto& [id, row] : rows) {
    const mbpp::MbppTask& task = row.grader.task;
    text += to_text(Json::array({id, task.description, task.imports, task.setup, task.tests, row.plus_script}));
  }
  return digest_of_data(rows.size(), text);
}

std::string mbpp_prompt_digest() {
  const Problem problem = mbpp::mbpp_problem(
      {.id = "0", .description = "Task.", .function = "f", .signature = "def f(x):", .tests = {"assert f(1) == 2"}},
      "");
  return digest_of_prompt(problem.system_prompt, problem.statement + join(problem.tactics.prefills, "\n"));
}

class MbppBenchmark : public Benchmark {
 public:
  MbppBenchmark(const std::string& name, std::vector<MbppRow> rows, bool show_all_tests, const sandbox::Setup& setup)
      : info_{name, mbpp::kMbppLimits}, show_all_tests_(show_all_tests), setup_(setup) {
    for (MbppRow& row : rows) rows_.emplace(info_.ids.emplace_back(row.id()), std::move(row));
    info_.settings = {
        {"data", mbpp_data_digest(rows_)}, {"prompt", mbpp_prompt_digest()}, {"show_all_tests", show_all_tests}};
    if (is_plus()) info_.test_run_bytes = uint64_t{kMbppPlusMemoryMb} << 20;
  }

  [[nodiscard]] const BenchmarkInfo& info() const override { return info_; }

  Result<> check(std::span<const std::string> ids, const Deadline& deadline) override {
    if (is_plus()) SMITH_TRY(check_plus_needs(setup_, deadline));
    mbpp::AssertRunner runner(setup_);
    for (const std::string& id : ids) SMITH_TRY(check_syntax(rows_.at(id), runner, deadline).context("task " + id));
    return {};
  }

  [[nodiscard]] Result<session::Task> new_task(const std::string& id) const override {
    mbpp::MbppTask task = rows_.at(id).grader.task;
    if (!show_all_tests_) task.tests.erase(task.tests.begin());
    return mbpp::new_mbpp_task(task, mbpp::TestSyntax::checked);
  }

  Result<> grade(TaskResult& result, const std::string& /*model*/, const Deadline& deadline) const override {
    mbpp::AssertRunner runner(setup_);
    return grade_row(rows_.at(result.id), runner, setup_, result, deadline);
  }

  Result<> write_predictions(const Evaluation& evaluation) const override {
    std::string lines;
    for (const TaskResult& result : evaluation.results) {
      if (!result.graded()) continue;
      const Json number = parse_json(result.id).value_or(Json());
      Json id = result.id;
      if (number.is_number_integer() && to_text(number) == result.id)
        id = is_plus() ? Json(std::string(kEvalPlusPrefix) + result.id) : number;
      lines += to_text({{"task_id", id}, {"solution", result.solution}}) + "\n";
    }
    return write_private_file(evaluation.folder / "predictions.jsonl", lines);
  }

 private:
  [[nodiscard]] bool is_plus() const { return info_.name == "mbpp-plus"; }

  static Result<> check_syntax(const MbppRow& row, mbpp::AssertRunner& runner, const Deadline& deadline) {
    const mbpp::MbppTask& task = row.grader.task;
    std::vector<std::pair<std::string, std::string>> sources{{"test_setup_code", task.setup},
                                                             {"test", row.plus_script}};
    for (const auto& [field, lines] : {std::pair("test_list", &task.tests), std::pair("test_imports", &task.imports)})
      for (size_t at = 0; at < lines->size(); ++at)
        sources.emplace_back(fmt::format("{}[{}]", field, at), (*lines)[at]);
    for (const auto& [field, source] : sources) {
      if (source.empty()) continue;
      const sandbox::Frame problem = SMITH_TRY(runner.judge().call("mbpp.judge", "syntax_problem", {source}, deadline));
      if (!problem.empty()) return fail(Cause::input, "{}: not Python: {}", field, problem[0]);
    }
    return {};
  }

  BenchmarkInfo info_;
  std::map<std::string, MbppRow> rows_;
  bool show_all_tests_;
  const sandbox::Setup& setup_;
};

}  // namespace

Result<std::unique_ptr<Benchmark>> open_mbpp(const std::string& name, const fs::path& data, bool show_all_tests,
                                             const sandbox::Setup& setup) {
  std::vector<MbppRow> rows = SMITH_TRY(read_mbpp_rows(name, data));
  return std::make_unique<MbppBenchmark>(name, std::move(rows), show_all_tests, setup);
}

}  // namespace smith::eval
