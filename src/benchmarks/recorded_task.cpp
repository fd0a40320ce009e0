#include "benchmarks/recorded_task.h"

#include "benchmarks/mbpp/task.h"
#include "benchmarks/swebench/task.h"
#include "tasks/question/question.h"
#include "tasks/repository/task.h"

namespace smith::benchmarks {
namespace {

Result<session::Task> task_of_definition(const std::string& benchmark, const Json& definition,
                                         const swebench::ImageSource& images) {
  if (benchmark.starts_with("mbpp")) {
    mbpp::MbppTask task = SMITH_TRY(mbpp::read_mbpp_task(definition));
    return mbpp::new_mbpp_task(task);
  }
  if (benchmark == "swebench") {
    swebench::SwebenchGoal goal = SMITH_TRY(schema::read<swebench::SwebenchGoal>(definition));
    return swebench::new_swebench_task(std::move(goal), images);
  }
  if (benchmark != "goal") return fail(Cause::input, "this smith does not know its kind, '{}'", benchmark);
  if (!member(definition, "repository").is_null()) {
    const tasks::RepoGoal goal = SMITH_TRY(schema::read<tasks::RepoGoal>(definition));
    return tasks::new_repo_task(goal, images.progress.notice);
  }
  std::string question = SMITH_TRY(schema::read<std::string>(member(definition, "goal")).context("goal"));
  return tasks::new_question_task(question);
}

}  // namespace

Result<session::Task> recorded_task(const event::RunStarted& started, const swebench::ImageSource& images) {
  return task_of_definition(started.benchmark, started.task, images).context("the journal's task");
}

}  // namespace smith::benchmarks
