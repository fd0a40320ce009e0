#include "benchmarks/swebench/task.h"

#include <algorithm>

#include "base/text.h"
#include "benchmarks/swebench/check.h"
#include "benchmarks/swebench/image.h"
#include "benchmarks/swebench/official/eval_script.h"
#include "benchmarks/swebench/problem.h"
#include "benchmarks/swebench/run.h"
#include "tasks/repository/task.h"

namespace smith::swebench {
namespace {

tasks::PreparedRepo::Checker checker_by_script(const Tests& tests) {
  return [check = std::make_shared<SwebenchCheck>(tests)](const workspace::Workspace& clean, Seconds limit,
                                                          const Deadline& deadline) -> Result<checks::CheckResult> {
    const workspace::Ran ran = SMITH_TRY(run_test_script(clean, check->tests(), limit, deadline));
    return check->judge(ran, limit);
  };
}

Result<std::unique_ptr<tasks::PreparedRepo>> open_image_repo(const SwebenchGoal& goal, workspace::Options options,
                                                             const Deadline& deadline) {
  options.image->hides_later_history = true;
  const bool has_locale =
      std::ranges::any_of(options.image->environment, [](const std::string& set) { return set.starts_with("LANG="); });
  auto repo = SMITH_TRY(tasks::PreparedRepo::open(
      std::move(options), goal.tests ? "run_tests()" : "", [](std::string_view /*line*/) {}, deadline));
  if (goal.tests) repo->check_by(checker_by_script(*goal.tests));
  // An id such as "django__django-11099" names the project, whose way to run tests is no secret.
  const std::string& id = goal.issue.id;
  const Project* project = find_project(replace_all(id.substr(0, id.rfind('-')), "__", "/"));
  repo->run_tests_by(
      std::bind_front(command_for_test_files, recipe_for(project != nullptr ? *project : Project{}, "", id)));
  auto variables = SMITH_TRY(activated_variables(repo->first_workspace(), deadline));
  // With no locale, Python 3.6 writes ASCII alone, and Django's runner dies of its own first message. A test script
  // sets its own, and must find the image's.
  if (!goal.tests && !has_locale) variables.emplace("LANG", "C.UTF-8");
  repo->project().set_variables(variables);
  return repo;
}

}  // namespace

Result<SwebenchGoal> read_swebench_goal(const Json& file) {
  Instance instance = SMITH_TRY(read_task_file(file));
  return SwebenchGoal{std::move(instance.issue), std::move(instance.hints), std::move(instance.tests),
                      std::move(instance.needs_network)};
}

session::Task new_swebench_task(SwebenchGoal goal, benchmarks::Context context) {
  session::TaskInfo info{goal.issue.id, "swebench", kSwebenchLimits, schema::write(goal)};
  std::string text = swebench_goal(goal.issue, goal.hints, goal.tests.has_value());
  auto prepare = [text = std::move(text), goal = std::move(goal), context = std::move(context),
                  image = std::make_shared<HeldImage>()](
                     const sandbox::Setup& setup,
                     const Deadline& deadline) -> Result<std::shared_ptr<session::PreparedTask>> {
    if (!goal.needs_network.empty()) {
      context.progress.notice(
          fmt::format("{} needs the network, which a jail lacks: {}.", goal.issue.id, goal.needs_network));
    }
    images::Cache cache = SMITH_TRY(context.image_cache());
    *image = SMITH_TRY(hold_image(goal.issue.image, {std::move(cache), context.progress}, setup, deadline));
    std::unique_ptr<tasks::PreparedRepo> repo = SMITH_TRY(open_image_repo(goal, image->options, deadline));
    return tasks::prepared_repo_task(std::move(repo), text);
  };
  return {std::move(info), std::move(prepare)};
}

}  // namespace smith::swebench
