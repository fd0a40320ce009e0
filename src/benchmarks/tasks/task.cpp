#include "benchmarks/tasks/task.h"

#include "base/text.h"
#include "journal/secret_mask.h"
#include "tasks/question/question.h"
#include "tasks/repository/task.h"
#include "workspace/secrets/git_folder.h"

namespace smith::own_tasks {

workspace::Options project_options(const OwnGoal& goal, const Checkout& checkout, const sandbox::Setup& setup) {
  workspace::Options options{.root = checkout.root(),
                             .readable = setup.readable,
                             .private_files = setup.private_files,
                             .disabled_walls = setup.config.disabled_walls,
                             .container = setup.container,
                             .setup = goal.setup};
  std::vector<std::string>& hidden = options.private_files;
  hidden.insert(hidden.end(), goal.withheld.begin(), goal.withheld.end());
  if (goal.has_url()) return options;
  hidden.push_back(goal.repo);
  if (const std::optional<fs::path> top = workspace::enclosing_work_tree(goal.repo)) {
    hidden.push_back(*top / ".git");
    if (const std::optional<workspace::GitFolder> git = workspace::find_git_folder(*top, *top))
      hidden.push_back(git->common);
  }
  return options;
}

session::Task new_own_task(OwnGoal goal, std::shared_ptr<const Checkout> checkout, Progress progress) {
  // A branch may move on before the run is resumed.
  if (checkout) goal.commit = checkout->commit();
  session::TaskInfo info{goal.id, "tasks", tasks::kGoalLimits, schema::write(goal)};
  auto prepare = [goal = std::move(goal), progress = std::move(progress),
                  kept = std::make_shared<std::shared_ptr<const Checkout>>(std::move(checkout))](
                     const sandbox::Setup& setup,
                     const Deadline& deadline) -> Result<std::shared_ptr<session::PreparedTask>> {
    if (contains(goal.setup + goal.check, journal::kRedacted))
      return fail(Cause::input,
                  "the journal has the task's commands without their secrets. Run `smith eval` again to go on");
    if (*kept == nullptr) {
      Clones clones(progress);
      Checkout made = SMITH_TRY(Checkout::make(goal, clones, deadline));
      *kept = std::make_shared<const Checkout>(std::move(made));
    }
    auto repo = SMITH_TRY(tasks::PreparedRepo::open(
        project_options(goal, **kept, setup), goal.check, [](std::string_view /*line*/) {}, deadline));
    return tasks::prepared_repo_task(std::move(repo), goal.prompt, {.allow_test_changes = goal.allow_test_changes});
  };
  return {std::move(info), std::move(prepare)};
}

std::vector<benchmarks::TaskGrant> grants_of_definition(const Json& definition) {
  std::vector<benchmarks::TaskGrant> grants{
      {string_member(definition, "repo"), "its code and its model read this repository"}};
  if (const std::string setup = string_member(definition, "setup"); !setup.empty())
    grants.push_back({setup, "runs with the network"});
  return grants;
}

}  // namespace smith::own_tasks
