#include "benchmarks/mbpp/task.h"

#include <optional>

#include "benchmarks/mbpp/verifier.h"
#include "mcp/server.h"

namespace smith::mbpp {
namespace {

/// Every later request pays for a step's output again, out of 6,000 tokens.
constexpr size_t kMbppOutputBytes = 1'500;

struct MbppTestArguments {
  std::string code;
  std::optional<std::vector<std::string>> test_list;

  static constexpr auto fields() {
    return std::tuple{schema::required("code", &MbppTestArguments::code),
                      schema::optional("test_list", &MbppTestArguments::test_list)};
  }
};

class FunctionTask : public session::Task {
 public:
  FunctionTask(MbppTask task, TestSyntax syntax) : task_(std::move(task)), syntax_(syntax) {}

  [[nodiscard]] session::TaskInfo info() const override {
    return {task_.id,
            "mbpp",
            kMbppLimits,
            {{"task_id", task_.id},
             {"task_definition", task_.description},
             {"function_definition", task_.signature},
             {"test_imports", task_.imports},
             {"test_setup_code", task_.setup},
             {"test_list", task_.tests}}};
  }

  Result<sandbox::Surroundings> prepare(const sandbox::Setup& setup, mcp::McpToolbox& tools,
                                        const Deadline& deadline) override {
    verifier_.emplace(task_, setup);
    mcp::Server server("mbpp");
    server.add_tool<MbppTestArguments>({"run_tests", "Tests source text.", {.read_only = true}},
                                       [this](const MbppTestArguments& arguments, const mcp::Call& call) {
                                         return verifier_->run_tests(arguments.code, arguments.test_list,
                                                                     call.deadline);
                                       });
    SMITH_TRY(tools.add(std::move(server), deadline));
    return sandbox::Surroundings{.output_bytes = kMbppOutputBytes};
  }

  Result<Problem> pose(const std::string& manual, const Deadline& deadline) override {
    if (syntax_ == TestSyntax::unchecked) SMITH_TRY(verifier_->check_task(deadline));
    return mbpp_problem(task_, manual);
  }

  Verifier& verifier() override { return *verifier_; }

 private:
  MbppTask task_;
  TestSyntax syntax_;
  std::optional<MbppVerifier> verifier_;
};

}  // namespace

std::unique_ptr<session::Task> new_mbpp_task(MbppTask task, TestSyntax syntax) {
  return std::make_unique<FunctionTask>(std::move(task), syntax);
}

}  // namespace smith::mbpp
