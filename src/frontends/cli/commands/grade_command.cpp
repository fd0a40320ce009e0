#include <unistd.h>

#include "base/private_files.h"
#include "base/text.h"
#include "benchmarks/datasets/datasets.h"
#include "eval/capacity.h"
#include "eval/folder.h"
#include "eval/grade_mbpp.h"
#include "frontends/cli/commands/commands.h"
#include "frontends/cli/commands/grading.h"
#include "frontends/cli/options/sandbox_flags.h"
#include "frontends/cli/options/selection_flags.h"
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
  sandbox::Options sandbox;
};

std::string score_text(const eval::Summary& summary, size_t unanswered) {
  std::string text = fmt::format("{} of {} passed.\n", summary.passed, summary.total);
  if (unanswered > 0) text += fmt::format("{} more in the data have no answer, and are not counted.\n", unanswered);
  if (!summary.error_ids.empty()) text += fmt::format("{} could not be graded.\n", summary.error_ids.size());
  if (!summary.refused_ids.empty()) {
    text += fmt::format(
        "{} failed on a module or builtin that the sandbox refuses. To allow all, use a --sandbox-config of {}\n",
        summary.refused_ids.size(), R"({"authorized_imports": ["*"]})");
  }
  return text;
}

Result<Graded> grade_functions(const std::string& benchmark, const Grading& grading, const Deadline& until) {
  const eval::Submissions read =
      SMITH_TRY(eval::read_submissions(grading.data, grading.predictions, grading.ids, benchmark));
  const std::vector<eval::Submission>& submissions = read.chosen;
  const sandbox::Setup setup = SMITH_TRY(sandbox::prepare(grading.sandbox, until));
  SMITH_TRY(make_out_folder(grading));
  const jail::Walls walls = SMITH_TRY(sandbox::Python(setup, {}).start(until));
  warn_about(walls);

  const bool live = is_styled_terminal(STDERR_FILENO);
  const auto progress = [&](size_t done) {
    if (live)
      write_to_stderr(
          fmt::format("\rGraded {} of {}{}", done, submissions.size(), done == submissions.size() ? "\n" : ""));
  };
  eval::Summary summary = SMITH_TRY(eval::grade_mbpp(submissions, setup, grading.jobs, progress, until));
  return Graded{std::move(summary), read.unanswered};
}

Result<Grading> checked_grading(const GradeArguments& arguments, const Deadline& until) {
  const bool is_swebench = arguments.benchmark == "swebench";
  if (!is_swebench && (!arguments.logs.empty() || arguments.timeout)) {
    return fail(Cause::input, "--logs and --timeout are for swebench alone");
  }
  if (arguments.predictions.empty() == arguments.logs.empty()) {
    return fail(Cause::input, "{}\nSee `smith grade --help`.",
                is_swebench ? "give either --predictions or --logs" : "--predictions is required");
  }
  if (eval::is_evaluation(arguments.out)) {
    return fail(Cause::input, "--out: {} holds an evaluation, whose results this would replace. Name another folder",
                arguments.out);
  }
  eval::Selection selection = SMITH_TRY(arguments.tasks.read());
  const std::string& name = arguments.data.empty() ? arguments.benchmark : arguments.data;
  fs::path data = SMITH_TRY(datasets::locate(name, progress_on_stderr(), until));
  const uint64_t bytes_each = arguments.benchmark == "mbpp-plus" ? uint64_t{eval::kMbppPlusMemoryMb} << 20 : 0;
  const size_t jobs = arguments.jobs ? static_cast<size_t>(*arguments.jobs) : eval::usual_test_runs(bytes_each);
  eval::Capacity capacity{.jobs = jobs, .workspaces = jobs, .has_trees = is_swebench};
  if (const auto warning = eval::fit_to_open_files(capacity)) tell_on_stderr("warning: " + *warning);
  return Grading{.out = arguments.out,
                 .data = std::move(data),
                 .predictions = arguments.predictions,
                 .logs = arguments.logs,
                 .ids = std::move(selection.ids),
                 .jobs = capacity.jobs,
                 .timeout = arguments.timeout,
                 .sandbox = arguments.sandbox};
}

Result<int> grade_predictions(const GradeArguments& arguments, const Deadline& until) {
  const Grading grading = SMITH_TRY(checked_grading(arguments, until));
  const Graded graded =
      SMITH_TRY(arguments.benchmark == "swebench" ? grade_swebench(grading, until)
                                                  : grade_functions(arguments.benchmark, grading, until));
  const fs::path file = grading.out / "summary.json";
  SMITH_TRY(write_private_file(file, to_pretty_text(schema::write(graded.summary)) + "\n"));
  write_to_stdout(printable(score_text(graded.summary, graded.unanswered) + graded.remarks + "See " + file.string()) +
                  "\n");
  const eval::Summary& summary = graded.summary;
  if (summary.error_ids.empty() || std::ssize(summary.error_ids) < summary.total) return kExitSolved;
  // Judging logs runs nothing, so there the fault is theirs.
  const std::string& first = summary.error_ids.front();
  return fail(grading.logs.empty() ? Cause::system : Cause::input, "nothing could be graded. {}: {}", first,
              summary.reasons.at(first));
}

}  // namespace

Result<> make_out_folder(const Grading& grading) {
  SMITH_TRY(check_plain_files(grading.out, {"logs"}));
  if (const Result<> made = make_private_folders(grading.out); !made)
    return fail(Cause::input, "--out: {}", made.error().message);
  return {};
}

void add_grade_command(Flags& smith) {
  const auto arguments = std::make_shared<GradeArguments>();
  Flags flags = smith.command("grade", "Grade any agent's answers to a benchmark");
  flags.add("benchmark", "mbpp|mbpp-plus|swebench", arguments->benchmark, "The benchmark",
            {"mbpp", "mbpp-plus", "swebench"});
  flags.add("--data", "NAME|FILE", arguments->data,
            "The data set (default: the benchmark's own): a name such as lite, or JSON, JSON Lines, gzip or Parquet");
  flags.add("--predictions", "FILE|gold", arguments->predictions,
            "Rows of {task_id, solution} or SWE-bench's own, or the reference solutions");
  flags.add("--logs", "DIR", arguments->logs, "SWE-bench: judge DIR/ID/test_output.txt, and run nothing");
  flags.add("--out", "DIR", arguments->out, "Where to write summary.json, and SWE-bench's logs and reports");
  flags.add("--ids", "A,B", arguments->tasks.ids, "Only these tasks");
  flags.add("--jobs", "N", arguments->jobs, "Tasks at once (default: one for each core)", {1, 1024});
  flags.add("--timeout", "SECONDS", arguments->timeout, "SWE-bench: the limit on one instance's tests (default: 1800)",
            {1, 1'000'000});
  for (const char* name : {"benchmark", "--out"}) flags.require(name);
  add_sandbox_flags(flags, arguments->sandbox);
  flags.footer(
      "Exit codes: 0 finished, whatever the score; 2 bad input, or no log could be judged; 3 the sandbox or\n"
      "machine failed for every task; 130 interrupted.");
  flags.action([arguments](const Deadline& until) { return grade_predictions(*arguments, until); });
}

}  // namespace smith::cli
