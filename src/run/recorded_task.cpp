#include "run/recorded_task.h"

#include "run/repo_task.h"
#include "run/simple_tasks.h"
#include "run/swebench_task.h"

namespace smith::run {
namespace {

Result<std::unique_ptr<Task>> task_of_definition(const std::string& benchmark, const Json& definition,
                                                 const ImageSource& images) {
  if (benchmark.starts_with("mbpp")) {
    tasks::MbppTask task = SMITH_TRY(tasks::read_mbpp_task(definition));
    return new_mbpp_task(std::move(task));
  }
  if (benchmark == "swebench") {
    SwebenchGoal goal = SMITH_TRY(schema::read<SwebenchGoal>(definition));
    return new_swebench_task(std::move(goal), images);
  }
  if (benchmark != "goal") return fail(Cause::input, "this smith does not know its kind, '{}'", benchmark);
  if (!member(definition, "repository").is_null()) {
    const RepoGoal goal = SMITH_TRY(schema::read<RepoGoal>(definition));
    return new_repo_task(goal, images.progress.notice);
  }
  std::string question = SMITH_TRY(schema::read<std::string>(member(definition, "goal")).context("goal"));
  return new_question_task(std::move(question));
}

}  // namespace

Result<std::unique_ptr<Task>> recorded_task(const event::RunStarted& started, const ImageSource& images) {
  return task_of_definition(started.benchmark, started.task, images).context("the journal's task");
}

}  // namespace smith::run
