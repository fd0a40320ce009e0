#include <unistd.h>

#include "base/private_files.h"
#include "base/text.h"
#include "benchmarks/registry.h"
#include "eval/evaluate.h"
#include "eval/pages/pages.h"
#include "frontends/cli/commands/commands.h"
#include "frontends/cli/options/cache_settings.h"
#include "frontends/cli/options/model_options.h"
#include "frontends/cli/options/selection_flags.h"
#include "frontends/cli/options/spec_flags.h"
#include "frontends/cli/terminal/exit_code.h"
#include "frontends/cli/terminal/output.h"
#include "frontends/cli/terminal/progress.h"
#include "frontends/cli/views/eval_view.h"
#include "session/attempts/attempts.h"

namespace smith::cli {
namespace {

constexpr int64_t kUsualJobs = 4;
/// An interpreter, its checkpoint and a judge take some 30 MB together.
constexpr int64_t kUsualWorkspaces = 48;
/// The local model's first reply is usually greedy, which would make all samples of a task the same.
constexpr double kLocalSamplingTemperature = 0.8;

struct EvalFlags {
  std::string benchmark;
  std::string out;
  std::string data;
  SelectionFlags tasks;
  std::optional<int64_t> samples;
  bool show_all_tests = false;
  bool grade_with_network = false;
  std::optional<int64_t> jobs;
  std::optional<int64_t> requests;
  std::optional<int64_t> test_runs;
  std::optional<int64_t> workspaces;
  std::optional<double> max_total_cost;
  RunSpec spec;
};

Result<eval::Plan> plan_from_flags(const EvalFlags& flags) {
  eval::Plan plan{
      .folder = flags.out, .samples = flags.samples.value_or(1), .max_total_cost_usd = flags.max_total_cost};
  plan.tasks = SMITH_TRY(flags.tasks.read());
  plan.model = SMITH_TRY(resolve_model_options(flags.spec.model));
  if (plan.samples > 1 && is_local_model(plan.model) && !plan.model.temperature)
    plan.model.temperature = kLocalSamplingTemperature;
  plan.journal_settings = session::settings_for_journal({.model = plan.model, .sandbox = flags.spec.sandbox});
  plan.publish_more = [](const eval::Evaluation& evaluation) {
    const report::Document page = eval::evaluation_page(eval::scores_of(evaluation), evaluation.folder, true);
    return write_private_file(evaluation.folder / "report.html", report::to_html(page));
  };
  return plan;
}

eval::Capacity capacity_from_flags(const EvalFlags& flags, const llm::ModelOptions& model,
                                   const eval::SuiteInfo& suite) {
  // Requests to the local model share this machine's cores, so each would take the longer.
  const int64_t jobs = flags.jobs.value_or(is_local_model(model) ? 1 : kUsualJobs);
  return {.jobs = static_cast<size_t>(jobs),
          .requests = static_cast<size_t>(flags.requests.value_or(jobs)),
          .test_runs =
              flags.test_runs ? static_cast<size_t>(*flags.test_runs) : eval::usual_test_runs(suite.test_run_bytes),
          .workspaces = static_cast<size_t>(flags.workspaces.value_or(kUsualWorkspaces)),
          .has_trees = suite.has_workspaces};
}

Result<std::unique_ptr<eval::Suite>> open_suite(const EvalFlags& flags, const sandbox::Setup& setup, EvalView& view,
                                                const Deadline& until) {
  const benchmarks::Benchmark* benchmark = SMITH_TRY(benchmarks::find(flags.benchmark));
  if (flags.show_all_tests && !benchmark->hides_tests)
    return fail(Cause::input, "--show-all-tests is for {}", benchmarks::titles(&benchmarks::Benchmark::hides_tests));
  if (flags.grade_with_network && !benchmark->needs_network)
    return fail(Cause::input, "--grade-with-network is for {}",
                benchmarks::titles(&benchmarks::Benchmark::needs_network));
  const fs::path data = SMITH_TRY(benchmarks::locate_data(*benchmark, flags.data, progress_on_stderr(), until));
  return benchmark->open_suite(
      {data, flags.out, flags.show_all_tests, setup, {image_cache, view.progress()}, flags.grade_with_network});
}

void print_evaluation(const eval::Evaluation& evaluation) {
  const Screen screen;
  const bool styled = screen.styled() && ::isatty(STDOUT_FILENO) != 0;
  const report::Document page = eval::evaluation_page(eval::scores_of(evaluation), evaluation.folder, false);
  const std::string where = printable((evaluation.folder / "summary.json").string());
  write_to_stdout(fmt::format("\n{}\nSee {}, and report.html beside it.\n",
                              report::to_plain_text(page, screen.width(), styled), where));
}

Result<int> exit_code_of_evaluation(const eval::PoolEnd& end, const EvalFlags& flags) {
  const eval::Tally& tally = end.tally;
  if (end.halted_by)
    return fail(end.halted_by->cause, "{}\nRun the same command again to go on.", end.halted_by->message);
  if (tally.errors > 0)
    return fail(Cause::system, "{} of {} tasks ended in an error. Run the same command again to retry them.",
                tally.errors, tally.total);
  if (end.faulty_tasks > 0 && !end.out_of_money)
    return fail(Cause::input, "{} of {} tasks were skipped, and not paid for, since no answer to them could be judged.",
                end.faulty_tasks, tally.total);
  if (!end.out_of_money) return kExitSolved;
  write_to_stderr(
      fmt::format("Stopped: the next request could pass --max-total-cost {}. {} of {} tasks are left to do; run "
                  "it again with a higher ceiling to go on.\n",
                  flags.max_total_cost.value_or(0), tally.total - tally.done(), tally.total));
  return kExitNotSolved;
}

Result<int> run_evaluation(const EvalFlags& flags, const Deadline& until) {
  eval::Plan plan = SMITH_TRY(plan_from_flags(flags));
  const sandbox::Setup setup = SMITH_TRY(sandbox::prepare(session::sandbox_options(flags.spec), until));
  EvalView view(plan.samples);
  if (plan.samples > 1 && plan.model.temperature == 0)
    view.warn("at temperature 0 the samples of a task are much the same, so pass@k will barely rise with k.");
  const std::unique_ptr<eval::Suite> suite = SMITH_TRY(open_suite(flags, setup, view, until));
  plan.limits = flags.spec.budget.over(suite->info().limits);
  if (!suite->info().budget_warning.empty() && flags.spec.budget.keeps_a_default_size())
    view.warn(suite->info().budget_warning);
  plan.attempts = flags.spec.budget.attempts.value_or(1);
  SMITH_TRY(session::check_attempt_count(plan.attempts, plan.limits));
  if (const std::string warning = session::shared_default_warning(flags.spec.budget, plan.limits, 1); !warning.empty())
    view.warn(warning);
  plan.capacity = capacity_from_flags(flags, plan.model, suite->info());

  const eval::Finished finished =
      SMITH_TRY(eval::evaluate(std::move(plan), *suite, setup, progress_on_stderr(), view, until));
  view.close();
  print_evaluation(finished.evaluation);
  return exit_code_of_evaluation(finished.end, flags);
}

}  // namespace

void add_eval_command(Flags& smith) {
  const auto flags = std::make_shared<EvalFlags>();
  Flags command = smith.command("eval", "Run and grade a benchmark; run it again to finish what is left");
  command.examples({"# A first try, with the local model", "smith eval mbpp --out results/local --limit 20",
                    "# Your own bugs, five times each, for pass@k",
                    R"(smith eval tasks --data tasks.jsonl --out results/ours \)",
                    "  --model PROVIDER/NAME --samples 5", "# SWE-bench Verified, for at most 50 dollars",
                    R"(smith eval swebench --out results/big --model PROVIDER/NAME \)",
                    "  --budget leaderboard --max-total-cost 50"});
  command.add("benchmark", join(benchmarks::names(), "|"), flags->benchmark, "The benchmark", benchmarks::names());
  command.add("--out", "DIR", flags->out, "The evaluation's folder");
  command.add("--data", "NAME|FILE", flags->data, "The data set (default: the benchmark's own, downloaded once)");
  command.add("--ids", "A,B", flags->tasks.ids, "Only these tasks; 2 may stand for HumanEval/2");
  command.add("--limit", "N", flags->tasks.limit, "Only the first N tasks", {1, 1e9});
  command.add("--shard", "I/N", flags->tasks.shard, "Only every Nth task, from task I; I counts from 0");
  command.refuse_empty("--shard");
  command.add("--samples", "N", flags->samples, "Independent runs of each task, for pass@k", {1, eval::kMaxSamples});
  command.add("--grade-with-network", flags->grade_with_network,
              benchmarks::titles(&benchmarks::Benchmark::needs_network) +
                  ": let tests that need it use the network, with the model's patch");
  command.add("--show-all-tests", flags->show_all_tests,
              benchmarks::titles(&benchmarks::Benchmark::hides_tests) + ": show the model the first assert too");
  command.add("--max-total-cost", "USD", flags->max_total_cost, "A ceiling for the folder, over all shards and reruns",
              {0, 1e9});
  for (const char* name : {"benchmark", "--out"}) command.require(name);

  Flags pool = command.group("At once (waiting for a turn counts against no budget)");
  constexpr schema::Range kCounts{1, 10'000};
  pool.add("--jobs", "N", flags->jobs, fmt::format("Tasks (default: {}; 1 with the local model)", kUsualJobs), kCounts);
  pool.add("--max-requests", "N", flags->requests, "Requests to the model (default: one for each job)", kCounts);
  pool.add("--max-test-runs", "N", flags->test_runs, "Tasks that run code or tests (default: one for each core)",
           kCounts);
  pool.add("--max-workspaces", "N", flags->workspaces,
           fmt::format("Tasks that hold an interpreter or a working tree (default: {})", kUsualWorkspaces), kCounts);
  add_spec_flags(command, flags->spec, {SettingGroup::budget, SettingGroup::model, SettingGroup::sandbox});
  command.footer(
      "Exit codes: 0 finished, whatever the score; 1 stopped by --max-total-cost; 2 bad input; 3 the model, sandbox\n"
      "or machine failed for some task; 130 interrupted.");
  command.action([flags](const Deadline& until) { return run_evaluation(*flags, until); });
}

}  // namespace smith::cli
