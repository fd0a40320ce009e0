#include "tasks/function/verifier.h"

#include "base/text.h"
#include "schema/codec.h"
#include "tasks/function/assert_runner.h"

namespace smith::functions {
namespace {

constexpr const char* kCandidate = "function_task.candidate";
// Few failures are shown: the first says the most, and each costs tokens in every later request.
constexpr size_t kMostFailuresShown = 2;

std::string failure_report(const TestResults& results, size_t tests) {
  std::vector<std::string> lines{fmt::format("{} of {} tests passed.", results.passed, tests)};
  for (size_t at = 0; at < std::min(results.failures.size(), kMostFailuresShown); ++at)
    lines.push_back(results.failures[at]);
  return join(lines, "\n");
}

// A text that the judge cannot even parse within its limits holds no candidate.
Result<sandbox::Frame> or_nothing(Result<sandbox::Frame> parsed) {
  if (!parsed && parsed.error().cause == Cause::input) return sandbox::Frame{};
  return parsed;
}

}  // namespace

FunctionVerifier::FunctionVerifier(FunctionSpec task, const sandbox::Setup& setup)
    : task_(std::move(task)), runner_(std::make_unique<AssertRunner>(setup)) {
  runner_->expect_solution();
}

FunctionVerifier::~FunctionVerifier() = default;

void FunctionVerifier::reset() {
  steps_.clear();
  tested_.reset();
}

Result<> FunctionVerifier::check_task(const Deadline& deadline) {
  const auto check = [&](const std::string& field, const std::string& source) -> Result<> {
    const sandbox::Frame problem =
        SMITH_TRY(runner_->judge().call("function_task.judge", "syntax_problem", {source}, deadline));
    if (!problem.empty()) return fail(Cause::input, "{}: expected Python, found a syntax error: {}", field, problem[0]);
    return {};
  };
  for (size_t at = 0; at < task_.tests.size(); ++at) {
    SMITH_TRY(check(fmt::format("test_list[{}]", at), task_.tests[at]));
  }
  for (size_t at = 0; at < task_.imports.size(); ++at)
    SMITH_TRY(check(fmt::format("test_imports[{}]", at), task_.imports[at]));
  return check("test_setup_code", task_.setup);
}

Result<bool> FunctionVerifier::defines_function(const std::string& source, const Deadline& deadline) {
  const auto said =
      SMITH_TRY(or_nothing(runner_->judge().call(kCandidate, "defines", {task_.function, source}, deadline)));
  return !said.empty();
}

// In order: the text that was submitted, the function as the steps define it, and the text that the step tested.
Result<std::optional<std::string>> FunctionVerifier::find_candidate(const Execution& execution,
                                                                    const Deadline& deadline) {
  const std::optional<std::string> tested = std::exchange(tested_, std::nullopt);
  const std::optional<Answer>& answer = execution.answer;
  if (answer && answer->function.empty()) {
    const bool is_solution = SMITH_TRY(defines_function(answer->text, deadline));
    if (is_solution || contains(answer->text, "def " + task_.function)) return answer->text;
  }
  sandbox::Frame question{task_.function, task_.setup + "\n" + join(task_.tests, "\n")};
  question.insert(question.end(), steps_.begin(), steps_.end());
  const sandbox::Frame found = SMITH_TRY(or_nothing(runner_->judge().call(kCandidate, "extract", question, deadline)));
  if (found.size() == 2 && found[1] == "new") return found[0];
  if (tested) {
    const bool is_solution = SMITH_TRY(defines_function(*tested, deadline));
    if (is_solution) return tested;
  }
  if (found.size() == 2 && answer) return found[0];
  return std::nullopt;
}

Result<std::string> FunctionVerifier::with_context(const std::string& source, const Deadline& deadline) {
  if (trim(task_.context).empty()) return source;
  const sandbox::Frame completed =
      SMITH_TRY(or_nothing(runner_->judge().call(kCandidate, "with_context", {source, task_.context}, deadline)));
  return completed.empty() ? source : completed.front();
}

// Published tests use modules such as `math` without declaring them. In a script, only the solution can import those.
Result<std::string> FunctionVerifier::with_imports_of_tests(const std::string& source, const Deadline& deadline) {
  sandbox::Frame question{""};
  question.insert(question.end(), task_.tests.begin(), task_.tests.end());
  const std::string needed =
      join(SMITH_TRY(runner_->judge().call("function_task.judge", "preamble", question, deadline)), "\n");
  if (trim(needed).empty()) return source;
  const sandbox::Frame completed = SMITH_TRY(or_nothing(runner_->judge().call(
      kCandidate, "with_imports", {source, join(task_.imports, "\n") + "\n" + task_.setup, needed}, deadline)));
  return completed.empty() ? source : completed.front();
}

// Some graders load an answer as a module and others run it as a script, so it must pass in both ways.
Result<TestResults> FunctionVerifier::verify(const std::string& answer, const Deadline& deadline) {
  TestResults results = SMITH_TRY(runner_->run(task_, answer, deadline));
  if (!results.ok() || task_.tests.empty()) return results;
  if (const std::optional<std::string> failure = SMITH_TRY(runner_->script_failure(task_, answer, deadline))) {
    results.failures.push_back(
        "But it fails as a script with the tests after it. Submit only the function and what it needs.\n" + *failure);
  }
  return results;
}

Result<std::optional<Verdict>> FunctionVerifier::review(const std::string& code, const Execution& execution,
                                                        const Deadline& deadline) {
  if (execution.end == StepEnd::lost) reset();
  // Code that was killed once would most likely run out of time again.
  if (execution.end == StepEnd::lost || execution.end == StepEnd::undone) {
    tested_.reset();
    return std::nullopt;
  }
  steps_.push_back(code);
  const std::optional<std::string> candidate = SMITH_TRY(find_candidate(execution, deadline));
  if (!candidate && !execution.answer) return std::nullopt;
  if (!candidate) return Verdict{.feedback = "The answer must define the function: " + task_.signature};

  const std::string whole = SMITH_TRY(with_context(*candidate, deadline));
  const std::string answer = SMITH_TRY(with_imports_of_tests(whole, deadline));
  const TestResults results = SMITH_TRY(verify(answer, deadline));
  if (!results.ok()) runner_->expect_solution();
  return Verdict{.accepted = results.ok(),
                 .verified = results.ok() && !task_.tests.empty(),
                 .answer = answer,
                 .feedback = results.ok() ? "" : failure_report(results, task_.tests.size()),
                 .checks_passed = results.passed};
}

Result<std::string> FunctionVerifier::run_tests(const std::string& code,
                                                const std::optional<std::vector<std::string>>& tests,
                                                const Deadline& deadline) {
  FunctionSpec asked = task_;
  const bool own_tests = tests && !tests->empty();
  if (own_tests) asked.tests = *tests;
  const std::string whole = SMITH_TRY(with_context(code, deadline));
  const std::string answer = SMITH_TRY(with_imports_of_tests(whole, deadline));
  const TestResults results =
      SMITH_TRY(own_tests ? runner_->run_untrusted(asked, whole, deadline) : verify(answer, deadline));
  // Code that fails here gets its feedback from this tool, so `review` need not check it again.
  if (results.ok()) tested_ = code;
  std::string output = results.ok() ? "ALL TESTS PASSED" : failure_report(results, asked.tests.size());
  if (results.ok() && asked.tests.empty()) output += " (there are none; the code loads)";
  return to_text({{"success", results.ok()}, {"output", output}});
}

}  // namespace smith::functions
