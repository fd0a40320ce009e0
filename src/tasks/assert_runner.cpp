#include "tasks/assert_runner.h"

#include "base/text.h"

namespace smith::tasks {
namespace {

using sandbox::Frame;
using sandbox::Python;

constexpr const char* kJudge = "mbpp.judge";
constexpr const char* kSubject = "mbpp.subject";

sandbox::Surroundings for_checking() {
  return {.output_bytes = 600, .on_output = [](std::string_view) {}, .use = sandbox::Use::checking};
}

// What a solution never runs, such as a block for `__main__`, is no reason to refuse it.
sandbox::Setup subject_setup(sandbox::Setup setup) {
  setup.config.disabled_walls.emplace_back("static_check");
  return setup;
}

// The user's limits are for the model's code. The judge must still be able to import what a test does.
sandbox::Setup judge_setup(sandbox::Setup setup) {
  const sandbox::Config usual;
  sandbox::Config& config = setup.config;
  config.authorized_imports.insert(config.authorized_imports.end(), usual.authorized_imports.begin(),
                                   usual.authorized_imports.end());
  config.max_execution_time_seconds = std::max(config.max_execution_time_seconds, usual.max_execution_time_seconds);
  config.max_memory_mb = std::max(config.max_memory_mb, usual.max_memory_mb);
  return setup;
}

// The line of the solution and the exception, without the frames of the test itself.
std::string gist(std::string_view traceback) {
  const std::vector<std::string_view> lines = split_lines(traceback);
  std::string place;
  std::string message;
  for (const std::string_view line : lines) {
    if (line.starts_with("  Line ") && contains(line, ", in ")) place = line.substr(line.find(": ") + 2);
    if (!line.starts_with("  ") && line != "Traceback:")
      message += fmt::format("{}{}", message.empty() ? "" : " ", line);
  }
  return place.empty() ? message : fmt::format("{}, at `{}`", message, place);
}

// Gives nothing if the test holds. Code that raises or is killed is an input error.
Result<Frame> failure_of(const Frame& question, Python& subject, Python& judge, const Deadline& deadline) {
  const Frame probes = SMITH_TRY(judge.call(kJudge, "probes", question, deadline));
  const Frame values = SMITH_TRY(subject.call(kSubject, "probe", probes, deadline));
  if (values.size() != probes.size()) return fail(Cause::input, "The code broke its connection to the sandbox.");
  Frame evidence = question;
  evidence.insert(evidence.end(), values.begin(), values.end());
  return judge.call(kJudge, "failure", evidence, deadline);
}

Result<TestResults> run_asserts(const MbppTask& task, const std::string& solution, Python& subject, Python& judge,
                                const Deadline& deadline) {
  Frame needs{join(task.imports, "\n")};
  needs.insert(needs.end(), task.tests.begin(), task.tests.end());
  const Frame preamble = SMITH_TRY(judge.call(kJudge, "preamble", needs, deadline));
  const std::string imports = join(preamble, "\n");

  const Execution loaded = SMITH_TRY(subject.run(solution + "\npass", deadline));
  if (loaded.answer) return TestResults{.failures = {"The solution must not call final_answer itself."}};
  if (loaded.end != StepEnd::completed)
    return TestResults{.failures = {"The solution does not load:\n" + loaded.output}};
  SMITH_TRY(subject.call(kSubject, "prepare", {task.function, imports + "\n" + task.setup}, deadline));

  TestResults results;
  for (const std::string& test : task.tests) {
    const Result<Frame> failure = failure_of({test, imports, task.function}, subject, judge, deadline);
    if (!failure && failure.error().cause != Cause::input) return fail(failure.error());
    if (failure && failure->empty()) {
      ++results.passed;
      continue;
    }
    const std::string why = failure ? printable(failure->front()) : gist(failure.error().message);
    results.failures.push_back(fmt::format("{}\n  {}", trim(test), why));
    if (!subject.running()) break;
  }
  return results;
}

// What the code does wrong outside any one test is a failure too, and no error.
Result<TestResults> as_outcome(Result<TestResults> results) {
  if (results || results.error().cause != Cause::input) return results;
  return TestResults{.failures = {"The tests could not be set up: " + gist(results.error().message)}};
}

}  // namespace

AssertRunner::AssertRunner(const sandbox::Setup& setup)
    : subject_setup_(subject_setup(setup)), judge_setup_(judge_setup(setup)), judge_(judge_setup_, for_checking()) {}

Result<TestResults> AssertRunner::run(const MbppTask& task, const std::string& solution, const Deadline& deadline) {
  Python subject(subject_setup_, for_checking());
  return as_outcome(run_asserts(task, solution, subject, judge_, deadline));
}

Result<TestResults> AssertRunner::run_untrusted(const MbppTask& task, const std::string& solution,
                                                const Deadline& deadline) {
  Python subject(subject_setup_, for_checking());
  return as_outcome(run_asserts(task, solution, subject, subject, deadline));
}

}  // namespace smith::tasks
