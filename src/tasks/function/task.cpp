#include "tasks/function/task.h"

#include <optional>

#include "mcp/server.h"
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
    return function_problem(task_, briefing.manual);
  }

  Verifier& verifier() override { return verifier_; }

 private:
  FunctionSpec task_;
  TestSyntax syntax_;
  FunctionVerifier verifier_;
};

}  // namespace

session::Task new_task(session::TaskInfo info, const FunctionSpec& task, TestSyntax syntax) {
  const auto make = [task, syntax](const sandbox::Setup& setup, mcp::McpToolbox& tools,
                                   const Deadline& deadline) -> Result<std::unique_ptr<session::TaskEnvironment>> {
    auto environment = std::make_unique<FunctionEnvironment>(task, syntax, setup);
    SMITH_TRY(tools.add(environment->tools(), deadline));
    return environment;
  };
  return session::task_without_preparation(std::move(info), make);
}

}  // namespace smith::functions
