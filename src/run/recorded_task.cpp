#include "run/recorded_task.h"

#include "run/repo_task.h"
#include "run/simple_tasks.h"

namespace smith::run {
namespace {

Result<std::unique_ptr<Task>> task_of_definition(const std::string& benchmark, const Json& definition,
                                                 const Progress& /*progress*/) {
  if (benchmark.starts_with("mbpp")) {
    tasks::MbppTask task = SMITH_TRY(tasks::read_mbpp_task(definition));
    return new_mbpp_task(std::move(task));
  }
  if (benchmark != "goal") return fail(Cause::input, "this smith does not know its kind, '{}'", benchmark);
  if (!member(definition, "repository").is_null()) {
    RepoGoal goal = SMITH_TRY(schema::read<RepoGoal>(definition));
    return new_repo_task(std::move(goal));
  }
  std::string question = SMITH_TRY(schema::read<std::string>(member(definition, "goal")).context("goal"));
  return new_question_task(std::move(question));
}

}  // namespace

Result<std::unique_ptr<Task>> recorded_task(const event::RunStarted& started, const Progress& progress) {
  return task_of_definition(started.benchmark, started.task, progress).context("the journal's task");
}

}  // namespace smith::run
