#include "run/repo_task.h"

#include "base/text.h"
#include "run/repo_details.h"
#include "run/repo_tools.h"
#include "tasks/goal.h"
#include "tasks/repo_problem.h"

namespace smith::run {
namespace {

/// Room for one whole read and a search in a step.
constexpr size_t kRepoStepOutputBytes = 16'000;

class RepoTask : public Task {
 public:
  explicit RepoTask(RepoGoal goal) : goal_(std::move(goal)) {}

  [[nodiscard]] TaskInfo info() const override {
    const std::string name = valid_utf8(fs::path(goal_.repository).filename().string());
    return {name, "goal", tasks::kGoalLimits, schema::write(goal_)};
  }

  Result<sandbox::Surroundings> prepare(const sandbox::Setup& setup, McpToolbox& tools,
                                        const Deadline& deadline) override {
    workspace::Options options{goal_.repository, goal_.hide, goal_.reveal, setup.readable, setup.config.disabled_walls,
                               setup.container};
    work_ = SMITH_TRY(tasks::RepoWork::open(std::move(options), goal_.check, deadline));
    verifier_.emplace(*work_);
    mcp::Client jailed = SMITH_TRY(mcp::Client::connect("tools", jailed_tools(work_->workspace()), deadline));
    SMITH_TRY(tools.add(std::move(jailed), deadline));
    SMITH_TRY(tools.add(trusted_tools(*work_), deadline));
    return sandbox::Surroundings{.workspace = &work_->workspace().tree(), .output_bytes = kRepoStepOutputBytes};
  }

  Result<Problem> pose(const std::string& manual, const Deadline& deadline) override {
    if (!goal_.check.empty()) SMITH_TRY(work_->take_baseline(deadline));
    return tasks::repo_problem(goal_.goal, manual, *work_, deadline);
  }

  Verifier& verifier() override { return *verifier_; }

  Result<std::optional<std::string>> patch(const Deadline& deadline) override {
    changes_ = SMITH_TRY(work_->changes(deadline));
    verifier_->offer(changes_);
    return std::optional(changes_.patch);
  }

  [[nodiscard]] Json details() const override {
    if (!verifier_) return Json::object();
    const auto& submission = verifier_->submission();
    return repo_details(*work_, submission && submission->accepted ? submission->changes : changes_, submission);
  }

 private:
  RepoGoal goal_;
  std::unique_ptr<tasks::RepoWork> work_;
  std::optional<tasks::RepoVerifier> verifier_;
  workspace::diff::Changes changes_;
};

}  // namespace

std::unique_ptr<Task> new_repo_task(RepoGoal goal) { return std::make_unique<RepoTask>(std::move(goal)); }

}  // namespace smith::run
