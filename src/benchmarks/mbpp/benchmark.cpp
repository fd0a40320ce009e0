#include "benchmarks/mbpp/benchmark.h"

#include <map>

#include "base/text.h"
#include "benchmarks/mbpp/grader.h"
#include "benchmarks/mbpp/task_file.h"
#include "benchmarks/solutions.h"
#include "tasks/function/problem.h"

namespace smith::mbpp {
namespace {

/// The tools of MBPP+ write task 2 as Mbpp/2.
constexpr std::string_view kEvalPlusPrefix = "Mbpp/";
constexpr uint64_t kPlusTestBytes = uint64_t{kPlusMemoryMb} << 20;

std::string mbpp_data_digest(const std::map<std::string, Row>& rows) {
  std::string text;
  for (const auto& [id, row] : rows) {
    const functions::FunctionSpec& task = row.task;
    text += to_text(Json::array({id, task.description, task.imports, task.setup, task.tests, row.plus_script}));
  }
  return eval::digest_of_data(rows.size(), text);
}

std::string mbpp_prompt_digest() {
  const Problem problem = functions::function_problem(
      {.id = "0", .description = "Task.", .function = "f", .signature = "def f(x):", .tests = {"assert f(1) == 2"}},
      {});
  const std::string digest = eval::digest_of_prompt(problem.system_prompt, problem.statement);
  // Version 0.1.0 stored another digest for this same prompt, since it hashed the loop's prefills too.
  return digest == "7c7fbcc797a25dc5" ? "21ffcc630510e34f" : digest;
}

Result<> check_syntax(const Row& row, functions::AssertRunner& runner, const Deadline& deadline) {
  const functions::FunctionSpec& task = row.task;
  std::vector<std::pair<std::string, std::string>> sources{{"test_setup_code", task.setup}, {"test", row.plus_script}};
  for (const auto& [field, lines] : {std::pair("test_list", &task.tests), std::pair("test_imports", &task.imports)})
    for (size_t at = 0; at < lines->size(); ++at) sources.emplace_back(fmt::format("{}[{}]", field, at), (*lines)[at]);
  for (const auto& [field, source] : sources) {
    if (source.empty()) continue;
    const sandbox::Frame problem =
        SMITH_TRY(runner.judge().call("function_task.judge", "syntax_problem", {source}, deadline));
    if (!problem.empty()) return fail(Cause::input, "{}: not Python: {}", field, problem[0]);
  }
  return {};
}

class MbppSuite : public benchmarks::SolutionSuite {
 public:
  MbppSuite(bool is_plus, std::vector<Row> rows, const benchmarks::SuiteRequest& request)
      : info_{is_plus ? "mbpp-plus" : "mbpp", kMbppLimits},
        is_plus_(is_plus),
        show_all_tests_(request.show_all_tests),
        setup_(request.setup) {
    for (Row& row : rows) rows_.emplace(info_.ids.emplace_back(row.task.id), std::move(row));
    info_.settings = {
        {"data", mbpp_data_digest(rows_)}, {"prompt", mbpp_prompt_digest()}, {"show_all_tests", show_all_tests_}};
    if (is_plus) info_.test_run_bytes = kPlusTestBytes;
  }

  [[nodiscard]] const eval::SuiteInfo& info() const override { return info_; }

  Result<> check(std::span<const std::string> ids, const Deadline& deadline) override {
    if (is_plus_) SMITH_TRY(check_plus_can_run(setup_, deadline));
    functions::AssertRunner runner(setup_);
    for (const std::string& id : ids) SMITH_TRY(check_syntax(rows_.at(id), runner, deadline).context("task " + id));
    return {};
  }

  Result<> prepare_grading(const Deadline& deadline) override {
    if (is_plus_) SMITH_TRY(check_plus_can_run(setup_, deadline));
    lasting_runner_.emplace(setup_);
    return {};
  }

  [[nodiscard]] Result<session::Task> new_task(const std::string& id) const override {
    functions::FunctionSpec task = rows_.at(id).task;
    if (!show_all_tests_) task.tests.erase(task.tests.begin());
    return new_mbpp_task(task, functions::TestSyntax::checked);
  }

  Result<> grade(eval::TaskResult& result, const std::string& /*model*/, const Deadline& deadline) const override {
    return grade_row(rows_.at(result.id), setup_, result, deadline);
  }

  [[nodiscard]] Result<std::string> reference_solution(const std::string& id) const override {
    if (rows_.at(id).reference.empty()) return fail(Cause::input, "task {} has no reference solution in `code`", id);
    return rows_.at(id).reference;
  }

  [[nodiscard]] Json official_id(const std::string& id) const override {
    const Json number = parse_json(id).value_or(Json());
    if (!number.is_number_integer() || to_text(number) != id) return id;
    return is_plus_ ? Json(std::string(kEvalPlusPrefix) + id) : number;
  }

  [[nodiscard]] std::string own_id(const std::string& official) const override {
    return official.substr(official.starts_with(kEvalPlusPrefix) ? kEvalPlusPrefix.size() : 0);
  }

 private:
  eval::SuiteInfo info_;
  std::map<std::string, Row> rows_;
  bool is_plus_;
  bool show_all_tests_;
  const sandbox::Setup& setup_;
  /// Runners share their interpreters, so this one keeps them running between solutions.
  std::optional<functions::AssertRunner> lasting_runner_;
};

Result<session::Task> task_from_json(const Json& json, const benchmarks::Context& /*context*/) {
  const functions::FunctionSpec task = SMITH_TRY(read_mbpp_task(json));
  return new_mbpp_task(task);
}

benchmarks::Benchmark common_entry(bool is_plus) {
  const auto open = [is_plus](const benchmarks::SuiteRequest& request) -> Result<std::unique_ptr<MbppSuite>> {
    std::vector<Row> rows = SMITH_TRY(read_rows(request.data, is_plus));
    return std::make_unique<MbppSuite>(is_plus, std::move(rows), request);
  };
  return {.name = is_plus ? "mbpp-plus" : "mbpp",
          .title = "MBPP",
          .limits = kMbppLimits,
          .task_from_file = task_from_json,
          .task_from_definition = task_from_json,
          .open_suite = open,
          .grade = benchmarks::solution_grader(open),
          .hides_tests = true};
}

}  // namespace

benchmarks::Benchmark benchmark() {
  const std::vector<datasets::Split> splits{
      {"test", 11, 510}, {"validation", 511, 600}, {"train", 601, 974}, {"prompt", 1, 10}, {"all"}};
  const std::string folder = "google-research/google-research/raw/f82046ba5aabbbb427dbfd38a254d26bff08b533/mbpp";
  benchmarks::Benchmark entry = common_entry(false);
  entry.is_default = true;
  entry.data_sets = {
      {.name = "mbpp",
       .aliases = {"mbpp-sanitized"},
       .splits = splits,
       .github_folder = folder,
       .file = {"sanitized-mbpp.json", 255'053, "ca95deaa9a01ef0a6f439f88bcf0dd3db3563d22f22aad6cae04ebb9a8d8c8e9"}},
      {.name = "mbpp-full",
       .splits = splits,
       .github_folder = folder,
       .file = {"mbpp.jsonl", 563'743, "ccf64ceae9c5403bf50a044cb6d505bfd2a2963ee58338ba268fd65beab92a9f"}},
  };
  return entry;
}

benchmarks::Benchmark plus_benchmark() {
  benchmarks::Benchmark entry = common_entry(true);
  entry.grading_bytes = kPlusTestBytes;
  entry.data_sets = {
      {.name = "mbpp-plus",
       .aliases = {"mbpp+"},
       .splits = {{"all"}},
       .github_folder = "evalplus/mbppplus_release/releases/download/v0.2.0",
       .file = {"MbppPlus-OriginFmt.jsonl.gz", 549'938,
                "7a5aec547b134fa297ee6c45f829298aa3f58de02547b8d8a5c3d85d9cb10efc"}},
  };
  return entry;
}

}  // namespace smith::mbpp
