#include <unistd.h>

#include <map>
#include <memory>

#include "base/io.h"
#include "base/text.h"
#include "base/text_file.h"
#include "benchmarks/registry.h"
#include "frontends/cli/commands/commands.h"
#include "frontends/cli/options/attempt_flags.h"
#include "frontends/cli/options/cache_settings.h"
#include "frontends/cli/options/mcp_servers.h"
#include "frontends/cli/options/model_options.h"
#include "frontends/cli/options/repo_task.h"
#include "frontends/cli/options/spec_flags.h"
#include "frontends/cli/terminal/terminal.h"
#include "frontends/cli/views/shown_run.h"
#include "schema/rows.h"
#include "tasks/question/question.h"

namespace smith::cli {
namespace {

constexpr size_t kMaxTaskFileBytes = 16 << 20;
constexpr size_t kMaxGoalBytes = 1 << 20;

struct RunFlags {
  std::string goal;
  std::string task_file;
  RunSpec spec;
  std::string output;
  std::string run_dir;
  std::optional<int64_t> parallel_attempts;
  OutputFlags shown;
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

/// Passing a whole data set is a likely mistake, so that gets an error of its own.
Result<Json> read_single_task(const std::string& file, const Deadline& until) {
  Result<Json> json = read_json_file(file, kMaxTaskFileBytes);
  if (std::error_code ignored; (json && json->is_object()) || !fs::is_regular_file(file, ignored)) return json;
  int64_t rows = 0;
  const auto count = [&](const Json& row) {
    rows += row.is_object() ? 1 : 0;
    return Result<>();
  };
  if (!for_each_row(file, count, until) || rows < 2) return json;
  return fail(Cause::input,
              "{} holds {} rows, and --task-file takes one task. To run them: smith eval BENCHMARK --data {} --out DIR",
              file, with_commas(rows), as_shell_word(file));
}

Result<session::Task> task_from_file(const RunFlags& flags, const Deadline& until) {
  if (!flags.goal.empty()) return fail(Cause::input, "give a goal or --task-file, not both");
  if (has_repo_flags(flags.spec))
    return fail(Cause::input, "the flags for a repository go with a goal, not --task-file");
  if (session::any_chosen(flags.spec, {SettingGroup::files}))
    return fail(Cause::input, "--file and --out-dir go with a goal, not --task-file");
  const Json json = SMITH_TRY(read_single_task(flags.task_file, until));
  return benchmarks::task_from_file(json, {image_cache, progress_on_stderr()}).context(flags.task_file);
}

Result<session::Task> task_from_goal(const RunFlags& flags, const Deadline& until) {
  if (std::error_code ignored; flags.goal.ends_with(".json") && fs::is_regular_file(flags.goal, ignored))
    return fail(Cause::input, "{0} is a file, not a goal. For a task file, pass --task-file {0}", flags.goal);
  std::string goal = SMITH_TRY(read_goal(flags.goal, until));
  std::optional<session::Task> task = SMITH_TRY(repo_task(goal, flags.spec, progress_on_stderr().notice));
  return task ? std::move(*task) : tasks::new_question_task(goal);
}

Result<int> run_one_task(const RunFlags& flags, const Deadline& until) {
  SMITH_TRY(check_output_spares_inputs(flags.output, flags.spec, flags.task_file));
  const session::Destination destination = flags.shown.apply_to({flags.run_dir, flags.output});
  const auto task = SMITH_TRY(flags.task_file.empty() ? task_from_goal(flags, until) : task_from_file(flags, until));
  RunSpec spec = flags.spec;
  spec.model = SMITH_TRY(resolve_model_options(spec.model));
  session::SessionOptions options{spec.budget.over(task.info.limits), destination};
  options.servers = SMITH_TRY(outside_servers(spec.mcp));
  options.settings = session::settings_for_journal(spec);
  const int64_t count = spec.budget.attempts.value_or(1);
  const int64_t at_once = attempts_at_once(flags.parallel_attempts, count, spec.model);
  SMITH_TRY(session::check_attempt_count(count, options.limits));
  if (const std::string warning = session::shared_default_warning(spec.budget, options.limits, at_once);
      !warning.empty())
    tell_on_stderr("warning: " + warning);
  if (count > 1 && spec.model.temperature == 0)
    tell_on_stderr("warning: at temperature 0 the attempts are likely to repeat each other");
  const Result<sandbox::Setup> setup = sandbox::prepare(session::sandbox_options(spec), until);
  return run_and_show(task, setup, spec.model, std::move(options), spec.repo.apply, flags.shown, until,
                      {count, at_once});
}

std::string budget_in_words(const Limits& limits) {
  return fmt::format("{}, {} input and {} output tokens, {} s", counted(limits.steps, "step"),
                     with_commas(limits.input_tokens), with_commas(limits.output_tokens), limits.seconds);
}

bool has_task_files(const benchmarks::Benchmark& benchmark) { return benchmark.task_from_file != nullptr; }

/// A line of help for goals, and one for each benchmark.
std::string default_budgets() {
  std::map<std::string, Limits> budgets{{"A goal", tasks::kGoalLimits}};
  for (const benchmarks::Benchmark& each : benchmarks::all())
    if (has_task_files(each)) budgets.emplace("A task of " + each.title, each.limits);
  std::string lines;
  for (const auto& [kind, limits] : budgets) lines += fmt::format("  {:<19}  {}\n", kind, budget_in_words(limits));
  return lines + fmt::format("With --budget leaderboard: {}\n", budget_in_words(session::kLeaderboardLimits));
}

}  // namespace

void add_run_command(Flags& smith) {
  const auto flags = std::make_shared<RunFlags>();
  Flags command = smith.command("run", "Solve one task");
  command.examples({"# Fix a bug in this project, and print a patch that passes its tests",
                    R"(smith run "fix the date parser" --check "pytest -q" --model PROVIDER/NAME)",
                    "# Answer a question, with no repository",
                    R"(smith run "How many primes are below a million?" --no-repo)",
                    "# Write the function that a task file asks for", "smith run --task-file task.json --model local"});
  command.add("GOAL", "", flags->goal, "What to do or find out; - reads it from standard input");
  command.add("--task-file", "FILE", flags->task_file,
              fmt::format("A task of {}, as JSON, in place of a goal", benchmarks::titles(has_task_files)));
  command.add("--output", "FILE", flags->output, "Write the report here too");
  command.add("--run-dir", "DIR", flags->run_dir, "The run's folder, for its journal and report");
  add_parallel_attempts_flag(command, flags->parallel_attempts);
  add_output_flags(command, flags->shown);
  add_spec_flags(command, flags->spec);
  command.footer(
      fmt::format("Default budgets:\n"
                  "{}\n"
                  "Exit codes: 0 solved, 1 not solved, 2 bad input, 3 the model, sandbox or machine failed,\n"
                  "4 needs review, 130 interrupted.",
                  default_budgets()));
  command.action([flags](const Deadline& until) { return run_one_task(*flags, until); });
}

}  // namespace smith::cli
