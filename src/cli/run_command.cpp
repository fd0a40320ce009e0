#include <unistd.h>

#include <cstdio>
#include <memory>

#include "base/io.h"
#include "base/text.h"
#include "base/text_file.h"
#include "cli/budget_flags.h"
#include "cli/commands.h"
#include "cli/exit_code.h"
#include "cli/mcp_flags.h"
#include "cli/model_flags.h"
#include "cli/progress.h"
#include "cli/repo_flags.h"
#include "cli/run_view.h"
#include "cli/sandbox_flags.h"
#include "run/run_task.h"
#include "run/simple_tasks.h"
#include "tasks/goal.h"
#include "tasks/mbpp_task.h"

namespace smith::cli {
namespace {

constexpr size_t kMaxTaskFileBytes = 16 << 20;
constexpr size_t kMaxGoalBytes = 1 << 20;

struct RunFlags {
  std::string goal;
  std::string task_file;
  RepoFlags repo;
  std::string output;
  std::string run_dir;
  BudgetFlags budget;
  ModelFlags model;
  sandbox::Options sandbox;
  McpOptions mcp;
};

Result<std::string> read_goal(const std::string& argument, const Deadline& until) {
  std::string goal = argument;
  if (argument == "-") {
    goal = SMITH_TRY(read_all(STDIN_FILENO, kMaxGoalBytes, until).context("the goal on standard input"));
    goal = SMITH_TRY(decode_text(std::move(goal), kMaxGoalBytes).context("the goal on standard input"));
  }
  if (trim(goal).empty()) return fail(Cause::input, "give a goal, or --task-file.\nSee `smith run --help`.");
  return valid_utf8(trim(goal));
}

Result<std::unique_ptr<run::Task>> task_from_file(const RunFlags& flags) {
  if (!flags.goal.empty()) return fail(Cause::input, "give a goal or --task-file, not both");
  if (flags.repo.any_given()) return fail(Cause::input, "the flags for a repository go with a goal, not --task-file");
  if (std::error_code ignored; fs::equivalent(flags.task_file, flags.output, ignored))
    return fail(Cause::input, "--output would replace the task file, {}", flags.task_file);
  const Json json = SMITH_TRY(read_json_file(flags.task_file, kMaxTaskFileBytes));
  if (!member(json, "instance_id").is_null())
    return fail(Cause::input, "{}: this is a SWE-bench task, and this version runs only MBPP ones", flags.task_file);
  tasks::MbppTask task = SMITH_TRY(tasks::read_mbpp_task(json).context(flags.task_file));
  return run::new_mbpp_task(std::move(task));
}

Result<std::unique_ptr<run::Task>> task_from_goal(const RunFlags& flags, const Deadline& until) {
  if (std::error_code ignored; flags.goal.ends_with(".json") && fs::is_regular_file(flags.goal, ignored))
    return fail(Cause::input, "{0} is a file, not a goal. For a task file, pass --task-file {0}", flags.goal);
  std::string goal = SMITH_TRY(read_goal(flags.goal, until));
  std::unique_ptr<run::Task> task = SMITH_TRY(repo_task(goal, flags.repo, flags.model.env_file));
  return task ? std::move(task) : run::new_question_task(std::move(goal));
}

/// A pipe gets the exact bytes, and a terminal only what it will display.
void print_solution(const std::string& solution) {
  std::string text = ::isatty(STDOUT_FILENO) != 0 ? printable(solution) : solution;
  if (!text.ends_with('\n')) text += '\n';
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

int exit_code_of_run(const Outcome& outcome) {
  if (outcome.stop_reason == StopReason::interrupted) return interrupted_exit_code();
  return outcome.solved() ? kExitSolved : is_failure(outcome.stop_reason) ? kExitFailed : kExitNotSolved;
}

Result<int> run_one_task(const RunFlags& flags, const Deadline& until) {
  // In this order, because each must outlive those after it.
  Result<sandbox::Setup> setup;
  std::optional<run::ModelSource> models;
  const auto task = SMITH_TRY(flags.task_file.empty() ? task_from_goal(flags, until) : task_from_file(flags));

  run::ModelOptions model_options = SMITH_TRY(resolve_model_options(flags.model));
  model_options.needs_price = flags.budget.cost_usd.has_value();
  run::RunOptions options{flags.budget.over(task->info().limits), {flags.run_dir, flags.output}};
  options.servers = SMITH_TRY(outside_servers(flags.mcp));
  options.models = [&]() -> Result<const run::ModelSource*> {
    models = SMITH_TRY(run::ModelSource::open(model_options, progress_on_stderr(), until));
    return &*models;
  };
  setup = sandbox::prepare(flags.sandbox, until);

  RunView view;
  const run::FinishedRun finished = SMITH_TRY(run::run_task(*task, setup, options, view, until));
  if (finished.outcome.solved()) print_solution(finished.outcome.solution);
  const bool applies = flags.repo.apply && finished.outcome.solved() && finished.report;
  view.close(finished, !applies);
  if (!finished.report) return fail(finished.report.error());
  if (applies) SMITH_TRY(apply_and_tell(finished.folder, false, until));
  if (std::ferror(stdout) != 0)
    return fail(Cause::system, "cannot write to standard output; the report has the answer");
  return exit_code_of_run(finished.outcome);
}

std::string budget_in_words(const Limits& limits) {
  return fmt::format("{} steps, {} input and {} output tokens, {} s", limits.steps, with_commas(limits.input_tokens),
                     with_commas(limits.output_tokens), limits.seconds);
}

}  // namespace

void add_run_command(Flags& smith) {
  const auto flags = std::make_shared<RunFlags>();
  Flags command = smith.command("run", "Solve one task");
  command.add("GOAL", "", flags->goal, "What to do or find out; - reads it from standard input");
  command.add("--task-file", "FILE", flags->task_file, "An MBPP task, as JSON, in place of a goal");
  command.add("--output", "FILE", flags->output, "Write the report here too");
  command.add("--run-dir", "DIR", flags->run_dir, "The run's folder, for its journal and report");
  add_repo_flags(command, flags->repo);
  add_apply_flag(command, flags->repo);
  add_budget_flags(command, flags->budget);
  add_model_flags(command, flags->model);
  add_sandbox_flags(command, flags->sandbox);
  add_mcp_flags(command, flags->mcp);
  command.footer(fmt::format(
      "Default budgets:\n"
      "  A goal        {}\n"
      "  An MBPP task  {}\n\n"
      "Examples:\n"
      "  smith run \"fix the date parser\" --check \"pytest -q\"\n"
      "  smith run --task-file task.json\n"
      "  smith run \"How many primes are below a million?\" --no-repo\n\n"
      "Exit codes: 0 solved, 1 not solved, 2 bad input, 3 the model, sandbox or machine failed, 130 interrupted.",
      budget_in_words(tasks::kGoalLimits), budget_in_words(tasks::kMbppLimits)));
  command.action([flags](const Deadline& until) { return run_one_task(*flags, until); });
}

}  // namespace smith::cli
