#include "tasks/function/task.h"

#include <optional>

#include "mcp/server.h"
#include "tasks/function/agreement.h"
#include "tasks/function/problem.h"
#include "tasks/function/verifier.h"

namespace smith::functions {
namespace {

/// A step's output is sent again in every later request, and a task has only 6,000 input tokens.
constexpr size_t kFunctionOutputBytes = 1'500;

class FunctionEnvironment : public session::TaskEnvironment {
 public:
  FunctionEnvironment(FunctionSpec task, TestSyntax syntax, const sandbox::Setup& setup)
      : task_(std::move(task)), syntax_(syntax), verifier_(task_, setup) {}

  mcp::Server tools() {
    mcp::Server server("mbpp");
    server.add_tool<TestArguments>({"run_tests", "Tests source text.", {.read_only = true}},
                                   [this](const TestArguments& arguments, const mcp::Call& call) {
                                     return verifier_.run_tests(arguments.code, arguments.test_list, call.deadline);
                                   });
    return server;
  }

  [[nodiscard]] sandbox::Surroundings surroundings() const override { return {.output_bytes = kFunctionOutputBytes}; }

  Result<Problem> pose(const session::Briefing& briefing, const Deadline& deadline) override {
    if (syntax_ == TestSyntax::unchecked) SMITH_TRY(verifier_.check_task(deadline));
    return function_problem(task_, briefing);
  }

  Verifier& verifier() override { return verifier_; }

 private:
  FunctionSpec task_;
  TestSyntax syntax_;
  FunctionVerifier verifier_;
};

class PreparedFunction : public session::PreparedTask {
 public:
  PreparedFunction(FunctionSpec task, TestSyntax syntax, const sandbox::Setup& setup)
      : task_(std::move(task)), syntax_(syntax), setup_(setup) {}

  Result<std::unique_ptr<session::TaskEnvironment>> new_environment(mcp::McpToolbox& tools,
                                                                    const Deadline& deadline) override {
    auto environment = std::make_unique<FunctionEnvironment>(task_, syntax_, setup_);
    SMITH_TRY(tools.add(environment->tools(), deadline));
    return environment;
  }

  Result<session::Ranking> rank(std::span<const session::Candidate> candidates, const Deadline& deadline) override {
    AssertRunner runner(setup_);
    return rank_by_agreement(task_, candidates, runner, deadline);
  }

  [[nodiscard]] bool model_breaks_ties() const override { return false; }

 private:
  FunctionSpec task_;
  TestSyntax syntax_;
  const sandbox::Setup& setup_;
};

}  // namespace

session::Task new_task(session::TaskInfo info, const FunctionSpec& task, TestSyntax syntax) {
  return {
      std::move(info), [task, syntax](const sandbox::Setup& setup, const Deadline& /*deadline*/) {
        return Result<std::shared_ptr<session::PreparedTask>>(std::make_shared<PreparedFunction>(task, syntax, setup));
      }};
}

}  // namespace smith::functions
