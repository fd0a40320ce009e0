#include "tasks/repository/task.h"

#include <algorithm>

#include "base/environment.h"
#include "base/text.h"
#include "checks/stale_build.h"
#include "checks/usual_check.h"
#include "journal/secret_mask.h"
#include "tasks/question/question.h"
#include "tasks/repository/details.h"
#include "tasks/repository/problem.h"
#include "tasks/repository/tools.h"

namespace smith::tasks {
namespace {

/// Room for one whole read and a search in a step.
constexpr size_t kRepoStepOutputBytes = 16'000;

class RepoTask : public session::Task {
 public:
  RepoTask(session::TaskInfo info, std::string goal, WorkOpener open, RepoRecord asked = {})
      : info_(std::move(info)), goal_(std::move(goal)), open_(std::move(open)), asked_(std::move(asked)) {}

  [[nodiscard]] session::TaskInfo info() const override { return info_; }

  Result<sandbox::Surroundings> prepare(const sandbox::Setup& setup, mcp::McpToolbox& tools,
                                        const Deadline& deadline) override {
    work_ = SMITH_TRY(open_(setup, deadline));
    verifier_.emplace(*work_, asked_.allow_test_changes);
    mcp::Client jailed = SMITH_TRY(mcp::Client::connect("tools", jailed_tools(work_->workspace()), deadline));
    SMITH_TRY(tools.add(std::move(jailed), deadline));
    SMITH_TRY(tools.add(trusted_tools(*work_), deadline));
    return sandbox::Surroundings{.workspace = &work_->workspace().tree(),
                                 .hidden = work_->project().hidden(),
                                 .output_bytes = kRepoStepOutputBytes};
  }

  Result<Problem> pose(const std::string& manual, const Deadline& deadline) override {
    if (!work_->check().empty()) SMITH_TRY(work_->take_baseline(deadline));
    return repo_problem(goal_, manual, *work_, deadline);
  }

  /// A container is then the image's, which need have no Python that the runner can use.
  [[nodiscard]] sandbox::Setup interpreter_setup(const sandbox::Setup& setup) const override {
    sandbox::Setup own = setup;
    if (work_ && work_->in_image()) own.container.clear();
    return own;
  }

  Verifier& verifier() override { return *verifier_; }

  Result<std::optional<std::string>> patch(const Deadline& deadline) override {
    changes_ = SMITH_TRY(work_->changes(deadline));
    verifier_->offer(changes_);
    return std::optional(changes_.patch);
  }

  std::string take_note() override {
    if (!changes_.has_commits || std::exchange(told_of_commits_, true)) return {};
    return "Your commits and branches will not be kept. The user gets only one patch, of the files as you leave them.";
  }

  Result<> restore(const std::string& patch, const Deadline& deadline) override {
    return work_->restore(patch, deadline);
  }

  [[nodiscard]] Outcome conclude(Outcome outcome) const override {
    return verifier_->conclude(std::move(outcome), changes_.patch);
  }

  [[nodiscard]] Json details() const override {
    if (!verifier_) return Json::object();
    const auto& submission = verifier_->submission();
    return repo_details(asked_, *work_, submission && submission->accepted ? submission->changes : changes_,
                        submission);
  }

 protected:
  [[nodiscard]] const RepoWork& work() const { return *work_; }

 private:
  session::TaskInfo info_;
  std::string goal_;
  WorkOpener open_;
  RepoRecord asked_;
  std::unique_ptr<RepoWork> work_;
  std::optional<RepoVerifier> verifier_;
  workspace::diff::Changes changes_;
  bool told_of_commits_ = false;
};

using TellUser = checks::Tell;

/// Work on the user's own tree, which may change between a run and its resumption.
class OwnRepoTask : public RepoTask {
 public:
  OwnRepoTask(const RepoGoal& goal, WorkOpener open, RepoRecord asked, TellUser tell)
      : RepoTask({valid_utf8(fs::path(goal.repository).filename().string()), "goal", kGoalLimits, schema::write(goal)},
                 goal.goal, std::move(open), std::move(asked)),
        allows_check_timeout_(goal.allow_check_timeout),
        allows_blocked_check_(goal.allow_blocked_check),
        tell_(std::move(tell)) {}

  /// The user hears what they could do better while little has been spent.
  Result<Problem> pose(const std::string& manual, const Deadline& deadline) override {
    Problem problem = SMITH_TRY(RepoTask::pose(manual, deadline));
    if (work().baseline()) {
      for (const checks::Hint& hint : work().hints())
        if (!hint.is_wall || allows_blocked_check_) tell_("hint: " + hint.text);
      if (checks::only_runs_built_programs(work().check()))
        tell_(
            "hint: the check builds nothing, so any patch will need review. Begin it with your build, such as: cmake "
            "--build build &&");
    } else if (const std::string usual = checks::usual_check(work().project().root()); !usual.empty()) {
      tell_(fmt::format("hint: with no check, a patch is unverified. This project's usual one is --check '{}'", usual));
    }
    return problem;
  }

  [[nodiscard]] Result<> check_solvable() const override {
    const std::optional<checks::CheckResult>& first = work().baseline();
    std::string walls;
    for (const checks::Hint& hint : work().hints()) walls += hint.is_wall ? "\n  " + hint.text : "";
    if (!walls.empty() && !allows_blocked_check_) {
      return fail(Cause::input,
                  "the sandbox keeps the check from passing, so no request was made:{}\n"
                  "If that is not why it fails, pass --allow-blocked-check.",
                  walls);
    }
    if (!first || !first->timed_out || allows_check_timeout_) return {};
    return fail(Cause::input,
                "the check's first run {}, which is its third of the time budget, so no request was made.\n"
                "If it is slow, raise --max-seconds. If a hang is the bug to mend, pass --allow-check-timeout.",
                first->ending);
  }

  Result<std::string> base(const Deadline& deadline) override { return work().base(deadline); }
  Result<std::string> check_base(const std::string& base, const std::string& patch, const Deadline& deadline) override {
    return work().check_base(base, patch, deadline);
  }

 private:
  bool allows_check_timeout_;
  bool allows_blocked_check_;
  TellUser tell_;
};

Result<std::map<std::string, std::string>> variables_of(const RepoGoal& goal) {
  std::map<std::string, std::string> variables = goal.values;
  for (const std::string& entry : whole_environment()) {
    const std::string name = entry.substr(0, entry.find('='));
    if (name != entry && std::ranges::count(goal.env, name) > 0) variables.emplace(name, entry.substr(name.size() + 1));
  }
  for (const std::string& name : goal.env) {
    if (variables.contains(name)) continue;
    return fail(Cause::input, "--env {0}: it is not set, and a run keeps no value. Export {0}, and try again.", name);
  }
  return variables;
}

Result<std::unique_ptr<RepoWork>> open_own_tree(const RepoGoal& goal, const TellUser& tell, const sandbox::Setup& setup,
                                                const Deadline& deadline) {
  workspace::Options options{.root = goal.repository,
                             .hide = goal.hide,
                             .reveal = goal.reveal,
                             .readable = setup.readable,
                             .private_files = setup.private_files,
                             .disabled_walls = setup.config.disabled_walls,
                             .container = setup.container,
                             .setup = goal.setup,
                             .ports = goal.allow_ports};
  options.variables = SMITH_TRY(variables_of(goal));
  options.on_setup_output = checks::show_output(tell);
  if (!goal.setup.empty()) tell("Setting up, with the network: " + goal.setup);
  return RepoWork::open(std::move(options), goal.check, tell, deadline);
}

}  // namespace

std::unique_ptr<session::Task> new_repo_task(const RepoGoal& goal, std::function<void(std::string_view)> tell) {
  // Standard error often ends up in a log.
  tell = [show = std::move(tell), mask = journal::SecretMask(schema::write(goal))](std::string_view line) {
    if (show) show(mask.text(std::string(line)));
  };
  RepoRecord asked{.allow_ports = goal.allow_ports,
                   .env = goal.env,
                   .hide = goal.hide,
                   .reveal = goal.reveal,
                   .allow_test_changes = goal.allow_test_changes};
  if (!goal.setup.empty()) asked.setup = goal.setup;
  WorkOpener open = [goal, tell](const sandbox::Setup& setup, const Deadline& deadline) {
    return open_own_tree(goal, tell, setup, deadline);
  };
  return std::make_unique<OwnRepoTask>(goal, std::move(open), std::move(asked), std::move(tell));
}

std::unique_ptr<session::Task> new_repo_task(session::TaskInfo info, std::string goal, WorkOpener open) {
  return std::make_unique<RepoTask>(std::move(info), std::move(goal), std::move(open));
}

}  // namespace smith::tasks
