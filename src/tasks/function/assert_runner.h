#pragma once

#include <span>

#include "tasks/function/judges.h"
#include "tasks/function/spec.h"

namespace smith::functions {

struct TestResults {
  int passed = 0;
  std::vector<std::string> failures;  ///< Each test that failed and why; or why none could run.

  [[nodiscard]] bool ok() const { return failures.empty(); }
};

/// Runs solutions against asserts, each in a fresh interpreter. The expected values and the comparisons stay in
/// another, the judge, where no code of a model runs. Any thread may use it.
class AssertRunner {
 public:
  /// `setup` gives the walls and limits of a solution.
  explicit AssertRunner(const sandbox::Setup& setup);

  /// Starts an interpreter for the next solution in the background.
  void expect_solution();

  /// An error means that the sandbox failed or that `deadline` came.
  Result<TestResults> run(const FunctionSpec& task, const std::string& solution, const Deadline& deadline);

  /// The same as `run` behind the kernel's walls alone, so that a right solution never fails for an import or an
  /// `eval`.
  Result<TestResults> grade(const FunctionSpec& task, const std::string& solution, const Deadline& deadline);

  /// Runs the solution and its asserts as one script, as `python` would, and gives what went wrong, if anything. The
  /// solution could forge a pass here, so this only adds to `run`.
  Result<std::optional<std::string>> script_failure(const FunctionSpec& task, const std::string& solution,
                                                    const Deadline& deadline);

  /// The same as `run` for tests that a model wrote, which are therefore judged beside the solution.
  Result<TestResults> run_untrusted(const FunctionSpec& task, const std::string& solution, const Deadline& deadline);

  /// Evaluates each of `calls` beside the solution, and describes its value as plain data. The text is empty for a call
  /// that raises or takes over a second. After a few that end the interpreter, the rest are not tried.
  Result<std::vector<std::string>> values_of(const FunctionSpec& task, const std::string& solution,
                                             std::span<const std::string> calls, const Deadline& deadline);

  /// The judges, for other helper functions that parse code and do not run it.
  Judges& judge();

 private:
  struct Interpreters;
  std::shared_ptr<Interpreters> interpreters_;
};

}  // namespace smith::functions
