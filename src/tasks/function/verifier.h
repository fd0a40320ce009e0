#pragma once

#include <memory>

#include "protocol/verifier.h"
#include "sandbox/python/setup.h"
#include "schema/fields.h"
#include "tasks/function/spec.h"

namespace smith::functions {

/// The arguments of the tool `run_tests`.
struct TestArguments {
  std::string code;
  std::optional<std::vector<std::string>> test_list;

  static constexpr auto fields() {
    return std::tuple{schema::required("code", &TestArguments::code),
                      schema::optional("test_list", &TestArguments::test_list)};
  }
};

class AssertRunner;
struct TestResults;

/// Finds the candidate solution in the model's steps, and checks it against the task's visible tests.
class FunctionVerifier : public Verifier {
 public:
  /// `setup` must outlive it.
  FunctionVerifier(FunctionSpec task, const sandbox::Setup& setup);
  ~FunctionVerifier() override;

  /// An input error if a test of the task is not Python. Call it before anything is spent.
  Result<> check_task(const Deadline& deadline);

  Result<std::optional<Verdict>> review(const std::string& code, const Execution& execution,
                                        const Deadline& deadline) override;
  void reset() override;

  /// The `run_tests` tool: JSON text with `success` and `output`. With no `tests`, it runs the visible ones. Another
  /// thread may call it while a step is running, but not during `review` or `reset`.
  Result<std::string> run_tests(const std::string& code, const std::optional<std::vector<std::string>>& tests,
                                const Deadline& deadline);

 private:
  Result<bool> defines_function(const std::string& source, const Deadline& deadline);
  Result<std::optional<std::string>> find_candidate(const Execution& execution, const Deadline& deadline);
  Result<std::string> with_context(const std::string& source, const Deadline& deadline);
  Result<std::string> with_imports_of_tests(const std::string& source, const Deadline& deadline);
  Result<TestResults> verify(const std::string& answer, const Deadline& deadline);

  FunctionSpec task_;
  std::unique_ptr<AssertRunner> runner_;
  std::vector<std::string> steps_;
  std::optional<std::string> tested_;  // The last text that passed `run_tests` in this step.
};

}  // namespace smith::functions
