#include "tasks/repository/task.h"

#include <algorithm>
#include <future>
#include <set>
#include <utility>

#include "base/environment.h"
#include "base/text.h"
#include "checks/host_effects.h"
#include "checks/stale_build.h"
#include "checks/usual_check.h"
#include "journal/secret_mask.h"
#include "tasks/question/question.h"
#include "tasks/repository/details.h"
#include "tasks/repository/install_tool.h"
#include "tasks/repository/instructions.h"
#include "tasks/repository/patch_ranking.h"
#include "tasks/repository/problem.h"
#include "tasks/repository/skills.h"
#include "tasks/repository/tools.h"
#include "tasks/repository/touched_paths.h"

namespace smith::tasks {
namespace {

/// Room for one whole read and a search in a step.
constexpr size_t kRepoStepOutputBytes = 16'000;
constexpr std::string_view kCommitsNote =
    "Your commits and branches will not be kept. The user gets only one patch, of the files as you leave them.";

class RepoEnvironment : public session::TaskEnvironment {
 public:
  RepoEnvironment(PreparedRepo& repo, workspace::Workspace workspace, std::string goal, RepoRecord asked,
                  std::optional<install::Dependencies> dependencies)
      : goal_(std::move(goal)),
        asked_(std::move(asked)),
        work_(repo, std::move(workspace)),
        install_(dependencies ? std::make_unique<InstallTool>(work_, std::move(*dependencies)) : nullptr),
        verifier_(work_, install_.get(), asked_.allow_test_changes),
        files_(repo.project().files()),
        instructions_(files_),
        skills_(files_, !is_of_benchmark()) {}

  Result<> add_tools_to(mcp::McpToolbox& tools, const Deadline& deadline) {
    tools.on_call([this](const std::string& arguments) { touched_.merge(paths_in_tool_call(arguments)); });
    // Each of these starts a jail, so they run side by side.
    std::future<Result<std::string>> listing =
        std::async(std::launch::async | std::launch::deferred, [&] { return list_top(work_.workspace(), deadline); });
    mcp::Client jailed =
        SMITH_TRY(mcp::Client::connect("tools", jailed_tools(work_.workspace(), tools_jail_), deadline));
    top_ = listing.get();
    SMITH_TRY(tools.add(std::move(jailed), deadline));
    if (!skills_.empty()) SMITH_TRY(tools.add(skills_.server(), deadline));
    if (install_) SMITH_TRY(tools.add(install_->server(), deadline));
    return tools.add(trusted_tools(work_), deadline);
  }

  [[nodiscard]] sandbox::Surroundings surroundings() const override {
    return {.workspace = &work_.workspace().tree(),
            .hidden = work_.repo().project().hidden(),
            .output_bytes = kRepoStepOutputBytes};
  }

  Result<Problem> pose(const session::Briefing& briefing, const Deadline& /*deadline*/) override {
    if (briefing.is_conversation) verifier_.serve_conversation();
    const std::string instructions = instructions_.at_start(!is_of_benchmark());
    if (!top_) return fail(top_.error());
    return repo_problem(goal_, *top_, briefing, {instructions, skills_.listing()}, work_);
  }

  Verifier& verifier() override { return verifier_; }
  void forget_answers() override {
    verifier_.reset();
    if (install_) install_->forget_refusals();
  }

  Result<std::optional<std::string>> patch(const Deadline& deadline) override {
    changes_ = SMITH_TRY(work_.changes(deadline));
    verifier_.offer(changes_);
    if (install_) install_->note_changes(changes_, deadline);
    return std::optional(changes_.patch);
  }

  std::optional<session::TreeAccess> tree_access() override {
    PreparedRepo& repo = work_.repo();
    if (repo.in_image()) return std::nullopt;
    const auto on_base_moved = [&repo](bool is_ignored) {
      // A check that failed may have lacked a package that is now installed. A log that grows costs no run.
      if (!is_ignored || (repo.baseline() && !repo.baseline()->passed)) repo.forget_baseline();
    };
    const auto find_host_effects = [&repo](const workspace::Edit& edit, const Deadline& deadline) {
      return checks::find_host_effects({edit.before, edit.after}, repo.project(), deadline);
    };
    return session::TreeAccess{&repo.project(), &work_.workspace(),
                               &changes_,       [this](const Deadline& deadline) { return work_.changes(deadline); },
                               on_base_moved,   find_host_effects};
  }

  std::string take_note(std::string_view code) override {
    std::set<std::string> paths = std::exchange(touched_, {});
    paths.merge(paths_in_code(code));
    for (const workspace::diff::ChangedFile& file : changes_.files) {
      if (!file.from_setup) paths.insert(workspace::diff::decode_path(file.path));
    }
    std::string note = instructions_.for_paths(paths);
    if (changes_.has_commits && !std::exchange(told_of_commits_, true))
      note = fmt::format("{}\n{}", kCommitsNote, note);
    return std::string(trim(note));
  }

  void recall_note(std::string_view note) override {
    instructions_.recall(note);
    told_of_commits_ = told_of_commits_ || contains(note, kCommitsNote);
  }
  void forget_notes() override {
    instructions_.forget_nested();
    told_of_commits_ = false;
  }

  Result<> keep_checkpoint(int64_t id, const std::vector<int64_t>& others, const Deadline& deadline) override {
    return work_.workspace().keep_checkpoint(id, others, deadline);
  }
  Result<> roll_back(int64_t id, const Deadline& deadline) override {
    return work_.workspace().roll_back(id, deadline);
  }
  Result<bool> stop_commands(const Deadline& deadline) override {
    const std::shared_ptr<jail::Jail> tools = tools_jail_.lock();
    // A jail that no longer answers has ended, with all that ran in it.
    return tools && tools->kill_others(deadline).value_or(false);
  }

  Result<> restore(const std::string& patch, const Deadline& deadline) override {
    return work_.restore(patch, deadline);
  }

  void ask_through(Approver& approver) override {
    if (install_) install_->ask_through(approver);
  }
  Result<bool> repeat_install(const std::string& arguments, const Deadline& deadline) override {
    return install_ ? install_->repeat(arguments, deadline) : true;
  }

  [[nodiscard]] Outcome conclude(Outcome outcome) const override {
    return verifier_.conclude(std::move(outcome), changes_.patch);
  }

  [[nodiscard]] Json details() const override {
    const auto& submission = verifier_.submission();
    Json details =
        repo_details(asked_, work_, submission && submission->accepted ? submission->changes : changes_, verifier_);
    for (const std::string& warning : instructions_.warnings()) details["warnings"].push_back(warning);
    for (const std::string& warning : skills_.warnings()) details["warnings"].push_back(warning);
    if (install_) install_->add_to(details);
    return details;
  }

  // The user's tree may change between a run and its resumption, but an image's cannot.
  Result<std::string> base(const Deadline& deadline) override {
    return work_.repo().in_image() ? std::string() : work_.base(deadline);
  }
  Result<std::string> check_base(const std::string& base, const std::string& patch, const Deadline& deadline) override {
    return work_.check_base(base, patch, deadline);
  }

 private:
  /// Its prompt is then the same for every user, so it has none of their own instructions and skills.
  [[nodiscard]] bool is_of_benchmark() const { return install_ == nullptr; }

  std::string goal_;
  RepoRecord asked_;
  RepoWork work_;
  std::unique_ptr<InstallTool> install_;  ///< Null for a benchmark's task.
  RepoVerifier verifier_;
  workspace::ProjectFiles files_;
  Instructions instructions_;
  Skills skills_;
  std::weak_ptr<jail::Jail> tools_jail_;
  Result<std::string> top_;
  std::set<std::string> touched_;  ///< By the tool calls of this step.
  workspace::diff::Changes changes_;
  bool told_of_commits_ = false;
};

class PreparedRepoTask : public session::PreparedTask {
 public:
  PreparedRepoTask(std::unique_ptr<PreparedRepo> repo, std::string goal, RepoRecord asked)
      : repo_(std::move(repo)), goal_(std::move(goal)), asked_(std::move(asked)) {}

  Result<std::unique_ptr<session::TaskEnvironment>> new_environment(mcp::McpToolbox& tools,
                                                                    const Deadline& deadline) override {
    workspace::Workspace place = SMITH_TRY(repo_->new_workspace(deadline));
    std::optional<install::Dependencies> dependencies = SMITH_TRY(new_dependencies());
    auto environment =
        std::make_unique<RepoEnvironment>(*repo_, std::move(place), goal_, asked_, std::move(dependencies));
    SMITH_TRY(environment->add_tools_to(tools, deadline));
    return environment;
  }

  /// The container of a task with an image is that image's, which need have no Python that the runner can use.
  [[nodiscard]] sandbox::Setup interpreter_setup(sandbox::Setup setup) const override {
    if (repo_->in_image()) setup.container.clear();
    return setup;
  }

  Result<> run_first_check(const Deadline& deadline) override {
    return repo_->check().empty() || repo_->baseline() ? Result<>() : repo_->take_baseline(deadline);
  }

  [[nodiscard]] std::shared_ptr<PreparedTask> copy_for_attempt() const override {
    return std::make_shared<PreparedRepoTask>(repo_->copy_for_attempt(), goal_, asked_);
  }

  Result<session::Ranking> rank(std::span<const session::Candidate> candidates, const Deadline& deadline) override {
    return rank_patches(*repo_, candidates, deadline);
  }

 protected:
  [[nodiscard]] PreparedRepo& repo() const { return *repo_; }
  /// Nothing if the model may not install.
  virtual Result<std::optional<install::Dependencies>> new_dependencies() { return std::nullopt; }

 private:
  std::unique_ptr<PreparedRepo> repo_;
  std::string goal_;
  RepoRecord asked_;
};

RepoRecord record_of(const RepoGoal& goal) {
  return {.setup = goal.setup.empty() ? std::nullopt : std::optional(goal.setup),
          .allow_ports = goal.allow_ports,
          .env = goal.env,
          .hide = goal.hide,
          .reveal = goal.reveal,
          .allow_test_changes = goal.allow_test_changes,
          .allow_hosts = goal.allow_hosts};
}

/// Work on the user's own tree, with a check that the user wrote and can mend.
class PreparedOwnRepoTask : public PreparedRepoTask {
 public:
  PreparedOwnRepoTask(std::unique_ptr<PreparedRepo> repo, const RepoGoal& goal, checks::Tell tell,
                      std::shared_ptr<journal::SecretMask> mask)
      : PreparedRepoTask(std::move(repo), goal.goal, record_of(goal)),
        request_(goal),
        tell_(std::move(tell)),
        mask_(std::move(mask)) {}

  /// The user hears what they could do better while little has been spent.
  Result<> run_first_check(const Deadline& deadline) override {
    if (repo().baseline()) return {};
    // An installer gives the project the variables that its index settings call for, and no attempt may have one yet.
    SMITH_TRY(new_dependencies());
    SMITH_TRY(PreparedRepoTask::run_first_check(deadline));
    if (repo().baseline()) {
      for (const checks::Hint& hint : repo().hints())
        if (!hint.is_wall || request_.allow_blocked_check) tell_("hint: " + hint.text);
      if (checks::only_runs_built_programs(repo().check()))
        tell_(
            "hint: the check builds nothing, so any patch will need review. Begin it with your build, such as: cmake "
            "--build build &&");
    } else if (const std::string usual = checks::usual_check(repo().project().root()); !usual.empty()) {
      tell_(fmt::format("hint: with no check, a patch is unverified. This project's usual one is --check '{}'", usual));
    }
    return {};
  }

  [[nodiscard]] std::shared_ptr<PreparedTask> copy_for_attempt() const override {
    return std::make_shared<PreparedOwnRepoTask>(repo().copy_for_attempt(), request_, tell_, mask_);
  }

  Result<> set_check(const std::string& command) override {
    mask_->add_secrets_of(command);
    repo().set_check(command);
    return {};
  }

  [[nodiscard]] std::vector<session::Wall> walls() const override {
    std::vector<session::Wall> found;
    for (const checks::Hint& hint : repo().hints())
      if (hint.is_wall && !request_.allow_blocked_check) found.push_back({hint.text, hint.request});
    return found;
  }

  [[nodiscard]] Result<> check_solvable() const override {
    const std::optional<checks::CheckResult>& first = repo().baseline();
    std::string hit;
    for (const session::Wall& wall : walls()) hit += "\n  " + wall.text;
    if (!hit.empty()) {
      return fail(Cause::input,
                  "the sandbox keeps the check from passing, so no request was made:{}\n"
                  "If that is not why it fails, pass --allow-blocked-check.",
                  hit);
    }
    if (!first || !first->timed_out || request_.allow_check_timeout) return {};
    return fail(Cause::input,
                "the check's first run {}, which is its third of the time budget, so no request was made.\n"
                "If it is slow, raise --max-seconds. If a hang is the bug to mend, pass --allow-check-timeout.",
                first->ending);
  }

 private:
  Result<std::optional<install::Dependencies>> new_dependencies() override {
    install::Installer installer = SMITH_TRY(install::Installer::make(repo().project(), request_.allow_hosts));
    return std::optional<install::Dependencies>(std::in_place, repo().project(), std::move(installer), tell_);
  }

  RepoGoal request_;
  checks::Tell tell_;
  std::shared_ptr<journal::SecretMask> mask_;  ///< The one that `tell_` uses.
};

/// The goal, with what the user has allowed since they gave it.
struct GrantedGoal {
  RepoGoal goal;
  std::set<std::string> readable;

  Result<> allow(ApprovalRequest::Kind kind, const std::string& subject) {
    if (kind == ApprovalRequest::Kind::port) return RepoGoal::add_port(goal, subject);
    const std::string path = workspace::diff::decode_path(subject);
    if (kind == ApprovalRequest::Kind::folder) {
      // One that has gone since is no reason to stop.
      for (std::string& each : sandbox::readable_paths(path).value_or(std::vector<std::string>()))
        readable.insert(std::move(each));
    } else if (const std::string glob = workspace::glob_of_path(path); std::ranges::count(goal.reveal, glob) == 0) {
      goal.reveal.push_back(glob);
    }
    return {};
  }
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

Result<std::unique_ptr<PreparedRepo>> open_own_tree(const RepoGoal& goal, const checks::Tell& tell,
                                                    const sandbox::Setup& setup, const Deadline& deadline) {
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
  return PreparedRepo::open(std::move(options), goal.check, tell, deadline);
}

}  // namespace

session::Task new_repo_task(const RepoGoal& goal, std::function<void(std::string_view)> tell) {
  // Standard error often ends up in a log.
  const auto mask = std::make_shared<journal::SecretMask>(schema::write(goal));
  tell = [show = std::move(tell), mask](std::string_view line) {
    if (show) show(mask->text(std::string(line)));
  };
  const auto granted = std::make_shared<GrantedGoal>(GrantedGoal{goal});
  const auto prepare = [granted, tell, mask](
                           sandbox::Setup setup,
                           const Deadline& deadline) -> Result<std::shared_ptr<session::PreparedTask>> {
    std::ranges::copy(granted->readable, std::back_inserter(setup.readable));
    std::unique_ptr<PreparedRepo> repo = SMITH_TRY(open_own_tree(granted->goal, tell, setup, deadline));
    if (!granted->goal.allow_hosts.empty()) repo->allow_installs();
    return std::make_shared<PreparedOwnRepoTask>(std::move(repo), granted->goal, tell, mask);
  };
  return {{valid_utf8(fs::path(goal.repository).filename().string()), "goal", limits_of_goal(goal.goal),
           schema::write(goal)},
          prepare,
          std::bind_front(&GrantedGoal::allow, granted)};
}

std::shared_ptr<session::PreparedTask> prepared_repo_task(std::unique_ptr<PreparedRepo> repo, std::string goal,
                                                          RepoRecord asked) {
  return std::make_shared<PreparedRepoTask>(std::move(repo), std::move(goal), std::move(asked));
}

}  // namespace smith::tasks
