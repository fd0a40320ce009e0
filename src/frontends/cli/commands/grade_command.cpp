#include <unistd.h>

#include "base/private_files.h"
#include "base/text.h"
#include "benchmarks/registry.h"
#include "eval/capacity.h"
#include "eval/folder.h"
#include "frontends/cli/commands/commands.h"
#include "frontends/cli/options/cache_settings.h"
#include "frontends/cli/options/selection_flags.h"
#include "frontends/cli/options/spec_flags.h"
#include "frontends/cli/terminal/exit_code.h"
#include "frontends/cli/terminal/output.h"
#include "frontends/cli/terminal/progress.h"
#include "frontends/cli/terminal/terminal.h"
#include "schema/codec.h"

namespace smith::cli {
namespace {

struct GradeArguments {
  std::string benchmark;
  std::string out;
  std::string predictions;
  std::string logs;
  std::string data;
  SelectionFlags tasks;
  std::optional<int64_t> jobs;
  std::optional<int64_t> timeout;
  bool grade_with_network = false;
  sandbox::Options sandbox;
};

std::string score_text(const eval::Summary& summary, size_t unanswered) {
  std::string text =
      fmt::format("{} of {}{} passed.\n", summary.passed, summary.rated(), summary.samples > 1 ? " samples" : "");
  for (const auto& [k, value] : eval::shown_pass_at_k(summary))
    text += fmt::format("pass@{}: {:.1f}%\n", k, value * 100);
  if (!summary.skipped_ids.empty())
    text += fmt::format("{} more were skipped, and are not counted.\n", summary.skipped_ids.size());
  if (unanswered > 0) text += fmt::format("{} more in the data have no answer, and are not counted.\n", unanswered);
  if (!summary.error_ids.empty()) text += fmt::format("{} could not be graded.\n", summary.error_ids.size());
  return text;
}

void show_graded_count(size_t done, size_t total) {
  if (is_styled_terminal(STDERR_FILENO))
    write_to_stderr(fmt::format("\rGraded {} of {}{}", done, total, done == total ? "\n" : ""));
}

Result<benchmarks::GradeRequest> checked_request(const benchmarks::Benchmark& benchmark,
                                                 const GradeArguments& arguments, const Deadline& until) {
  if (!benchmark.grades_logs && (!arguments.logs.empty() || arguments.timeout)) {
    return fail(Cause::input, "--logs and --timeout are for {} alone",
                benchmarks::titles(&benchmarks::Benchmark::grades_logs));
  }
  if (arguments.grade_with_network && !benchmark.needs_network)
    return fail(Cause::input, "--grade-with-network is for {}",
                benchmarks::titles(&benchmarks::Benchmark::needs_network));
  if (arguments.predictions.empty() == arguments.logs.empty() && !benchmark.screens_tasks) {
    return fail(Cause::input, "{}\nSee `smith grade --help`.",
                benchmark.grades_logs ? "give either --predictions or --logs" : "--predictions is required");
  }
  if (eval::is_evaluation(arguments.out)) {
    return fail(Cause::input, "--out: {} holds an evaluation, whose results this would replace. Name another folder",
                arguments.out);
  }
  eval::Selection selection = SMITH_TRY(arguments.tasks.read());
  fs::path data = SMITH_TRY(benchmarks::locate_data(benchmark, arguments.data, progress_on_stderr(), until));
  const size_t jobs =
      arguments.jobs ? static_cast<size_t>(*arguments.jobs) : eval::usual_test_runs(benchmark.grading_bytes);
  eval::Capacity capacity{.jobs = jobs, .workspaces = jobs, .has_trees = benchmark.has_trees};
  if (const auto warning = eval::fit_to_open_files(capacity)) tell_on_stderr("warning: " + *warning);
  return benchmarks::GradeRequest{.data = std::move(data),
                                  .out = arguments.out,
                                  .predictions = arguments.predictions,
                                  .logs = arguments.logs,
                                  .ids = std::move(selection.ids),
                                  .jobs = capacity.jobs,
                                  .timeout_seconds = arguments.timeout,
                                  .grades_with_network = arguments.grade_with_network,
                                  .sandbox = arguments.sandbox,
                                  .context = {image_cache, progress_on_stderr()},
                                  .warn_about_walls = warn_about,
                                  .show_count = show_graded_count};
}

Result<int> grade_predictions(const GradeArguments& arguments, const Deadline& until) {
  const benchmarks::Benchmark* benchmark = SMITH_TRY(benchmarks::find(arguments.benchmark));
  const benchmarks::GradeRequest request = SMITH_TRY(checked_request(*benchmark, arguments, until));
  const benchmarks::GradeReport graded = SMITH_TRY(benchmark->grade(request, until));
  const fs::path file = request.out / "summary.json";
  SMITH_TRY(write_private_file(file, to_pretty_text(schema::write(graded.summary)) + "\n"));
  const eval::Summary& summary = graded.summary;
  const bool has_answers = !request.predictions.empty() || !request.logs.empty();
  const std::string score = has_answers ? score_text(summary, graded.unanswered) : "";
  write_to_stdout(printable(score + graded.remarks + "See " + file.string()) + "\n");
  if (const size_t unusable = summary.skipped_ids.size() + summary.error_ids.size(); !has_answers && unusable > 0) {
    return fail(summary.skipped_ids.empty() ? Cause::system : Cause::input, "{} of {} tasks cannot be used as they are",
                unusable, summary.total);
  }
  if (summary.error_ids.empty() || std::ssize(summary.error_ids) < summary.total) return kExitSolved;
  // Grading logs runs nothing, so an error there comes from the logs and not from this machine.
  const std::string& first = summary.error_ids.front();
  return fail(request.logs.empty() ? Cause::system : Cause::input, "nothing could be graded. {}: {}", first,
              summary.reasons.at(first));
}

}  // namespace

void add_grade_command(Flags& smith) {
  const auto arguments = std::make_shared<GradeArguments>();
  Flags flags = smith.command("grade", "Grade any agent's answers to a benchmark");
  flags.examples({"# Grade the answers of any agent", "smith grade mbpp --predictions answers.jsonl --out graded",
                  "# See whether the reference solutions pass on this machine",
                  "smith grade swebench --predictions gold --out gold",
                  "# See that each of your own tasks fails before it is solved",
                  "smith grade tasks --data tasks.jsonl --out graded"});
  const std::string with_logs = benchmarks::titles(&benchmarks::Benchmark::grades_logs);
  flags.add("benchmark", join(benchmarks::names(), "|"), arguments->benchmark, "The benchmark", benchmarks::names());
  flags.add("--data", "NAME|FILE", arguments->data,
            "The data set (default: the benchmark's own): a name such as lite, or JSON, JSON Lines, gzip or Parquet");
  flags.add("--predictions", "FILE|gold", arguments->predictions,
            "Rows of {task_id, solution} or the benchmark's own, or the reference solutions");
  flags.add("--logs", "DIR", arguments->logs, with_logs + ": judge DIR/ID/test_output.txt, and run nothing");
  flags.add("--out", "DIR", arguments->out, "Where to write summary.json, and the benchmark's own logs and reports");
  flags.add("--ids", "A,B", arguments->tasks.ids, "Only these tasks; 2 may stand for HumanEval/2");
  flags.add("--jobs", "N", arguments->jobs, "Tasks at once (default: one for each core)", {1, 1024});
  flags.add("--timeout", "SECONDS", arguments->timeout,
            with_logs + ": the limit on one instance's tests (default: 1800)", {1, 1'000'000});
  flags.add("--grade-with-network", arguments->grade_with_network,
            benchmarks::titles(&benchmarks::Benchmark::needs_network) +
                ": let tests that need it use the network, with the model's patch");
  for (const char* name : {"benchmark", "--out"}) flags.require(name);
  add_sandbox_flags(flags, arguments->sandbox);
  flags.footer(
      "Several rows for one task are its samples, and give pass@k. With no predictions, `smith grade tasks` shows\n"
      "that each hidden check fails on the untouched tree, and exits with 2 if one does not.\n\n"
      "Exit codes: 0 finished, whatever the score; 2 bad input, or no log could be judged; 3 the sandbox or\n"
      "machine failed for every task; 130 interrupted.");
  flags.action([arguments](const Deadline& until) { return grade_predictions(*arguments, until); });
}

}  // namespace smith::cli
