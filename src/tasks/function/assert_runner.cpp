#include "tasks/function/assert_runner.h"

#include "base/text.h"

namespace smith::functions {
namespace {

using sandbox::Frame;
using sandbox::Python;

constexpr const char* kJudge = "function_task.judge";
constexpr const char* kSubject = "function_task.subject";
constexpr const char* kBroken = "The code broke its connection to the sandbox.";

// Code that a solution never runs is no reason to refuse it.
sandbox::Setup subject_setup(sandbox::Setup setup) {
  setup.config.disabled_walls.emplace_back("static_check");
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
template <class Judge>
Result<Frame> failure_of(const std::string& test, const std::string& imports, const std::string& function,
                         Python& subject, Judge& judge, const Deadline& deadline) {
  const Frame parts = SMITH_TRY(judge.call(kJudge, "split", {test, imports, function}, deadline));
  if (parts.empty()) return fail(Cause::input, kBroken);
  const Frame probes(parts.begin() + 1, parts.end());
  const Frame values = SMITH_TRY(subject.call(kSubject, "probe", probes, deadline));
  if (values.size() != probes.size()) return fail(Cause::input, kBroken);
  Frame evidence{parts.front(), imports};
  evidence.insert(evidence.end(), values.begin(), values.end());
  return judge.call(kJudge, "failure", evidence, deadline);
}

template <class Judge>
Result<TestResults> run_asserts(const FunctionSpec& task, const std::string& solution, Python& subject, Judge& judge,
                                const Deadline& deadline) {
  Frame needs{join(task.imports, "\n")};
  needs.insert(needs.end(), task.tests.begin(), task.tests.end());
  const Frame preamble = SMITH_TRY(judge.call(kJudge, "preamble", needs, deadline));
  const std::string imports = join(preamble, "\n");

  const Execution loaded = SMITH_TRY(subject.run(solution, deadline));
  if (loaded.answer) return TestResults{.failures = {"The solution must not call final_answer itself."}};
  if (loaded.end != StepEnd::completed)
    return TestResults{.failures = {"The solution does not load:\n" + loaded.output}};
  SMITH_TRY(subject.call(kSubject, "prepare", {task.function, imports + "\n" + task.setup}, deadline));

  TestResults results;
  for (const std::string& test : task.tests) {
    const Result<Frame> failure = failure_of(test, imports, task.function, subject, judge, deadline);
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

struct AssertRunner::Interpreters {
  explicit Interpreters(const sandbox::Setup& given)
      : setup(given),
        judges(given),
        subjects(subject_setup(given), for_checking()),
        graded(sandbox::with_kernel_walls_alone(given), for_checking()) {}

  /// The same ones for an equal `setup`, for as long as anyone holds them.
  static std::shared_ptr<Interpreters> shared(const sandbox::Setup& setup) {
    static std::mutex mutex;
    static std::vector<std::weak_ptr<Interpreters>> known;
    const std::scoped_lock lock(mutex);
    std::erase_if(known, [](const std::weak_ptr<Interpreters>& each) { return each.expired(); });
    for (const std::weak_ptr<Interpreters>& each : known) {
      if (std::shared_ptr<Interpreters> found = each.lock(); found && found->setup == setup) return found;
    }
    auto made = std::make_shared<Interpreters>(setup);
    known.push_back(made);
    return made;
  }

  sandbox::Setup setup;
  Judges judges;
  sandbox::PrewarmedPool subjects;
  sandbox::PrewarmedPool graded;
};

AssertRunner::AssertRunner(const sandbox::Setup& setup) : interpreters_(Interpreters::shared(setup)) {}

Judges& AssertRunner::judge() { return interpreters_->judges; }

void AssertRunner::expect_solution() { interpreters_->subjects.prewarm(); }

Result<TestResults> AssertRunner::run(const FunctionSpec& task, const std::string& solution, const Deadline& deadline) {
  const std::unique_ptr<Python> subject = SMITH_TRY(interpreters_->subjects.take(deadline));
  // The next one will run this solution as a script if it passes, and otherwise the next solution.
  if (!task.tests.empty()) expect_solution();
  return as_outcome(run_asserts(task, solution, *subject, judge(), deadline));
}

Result<TestResults> AssertRunner::grade(const FunctionSpec& task, const std::string& solution,
                                        const Deadline& deadline) {
  const std::unique_ptr<Python> subject = SMITH_TRY(interpreters_->graded.take(deadline));
  return as_outcome(run_asserts(task, solution, *subject, judge(), deadline));
}

Result<std::optional<std::string>> AssertRunner::script_failure(const FunctionSpec& task, const std::string& solution,
                                                                const Deadline& deadline) {
  std::vector<std::string> parts{solution, join(task.imports, "\n"), task.setup};
  for (const std::string& test : task.tests) parts.emplace_back(trim(test));
  const std::unique_ptr<Python> subject = SMITH_TRY(interpreters_->subjects.take(deadline));
  const Result<Frame> ran = subject->call("function_task.script", "run", {join(parts, "\n") + "\n"}, deadline);
  if (ran) return std::nullopt;
  if (ran.error().cause != Cause::input) return fail(ran.error());
  return ran.error().message;
}

Result<TestResults> AssertRunner::run_untrusted(const FunctionSpec& task, const std::string& solution,
                                                const Deadline& deadline) {
  const std::unique_ptr<Python> subject = SMITH_TRY(interpreters_->subjects.take(deadline));
  return as_outcome(run_asserts(task, solution, *subject, *subject, deadline));
}

Result<std::vector<std::string>> AssertRunner::values_of(const FunctionSpec& task, const std::string& solution,
                                                         std::span<const std::string> calls, const Deadline& deadline) {
  constexpr int kMostInterpreters = 3;
  constexpr size_t kMostValueBytes = 100'000;
  std::vector<std::string> values;
  for (int made = 0; made < kMostInterpreters && values.size() < calls.size(); ++made) {
    const std::unique_ptr<Python> subject = SMITH_TRY(interpreters_->subjects.take(deadline));
    const Execution loaded = SMITH_TRY(subject->run(solution, deadline));
    const std::string preamble = join(task.imports, "\n") + "\n" + task.setup;
    if (loaded.end != StepEnd::completed || !subject->call(kSubject, "prepare", {task.function, preamble}, deadline))
      break;
    while (values.size() < calls.size() && subject->running()) {
      const Result<Frame> value = subject->call(kSubject, "probe", {calls[values.size()]}, deadline.within(Seconds(1)));
      const bool is_usable = value && value->size() == 1 && value->front().size() <= kMostValueBytes;
      values.push_back(is_usable ? value->front() : "");
    }
  }
  SMITH_TRY(deadline.check());
  values.resize(calls.size());
  return values;
}

}  // namespace smith::functions
