#include <sched.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/exit_code.h"
#include "cli/sandbox_flags.h"
#include "eval/grade_mbpp.h"
#include "schema/codec.h"

namespace smith::cli {
namespace {

struct GradeArguments {
  std::string benchmark;
  std::string out;
  std::string predictions;
  std::string data;
  std::string ids;
  std::optional<int64_t> jobs;
  sandbox::Options sandbox;
};

size_t usable_cores() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<size_t>(CPU_COUNT(&cores)) : 1;
}

std::vector<std::string> listed_ids(std::string_view list) {
  std::vector<std::string> ids;
  for (const std::string_view id : split(list, ',')) {
    if (!trim(id).empty()) ids.emplace_back(trim(id));
  }
  return ids;
}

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

Result<int> grade_predictions(const GradeArguments& arguments, const Deadline& until) {
  const eval::Submissions read =
      SMITH_TRY(eval::read_submissions(arguments.data, arguments.predictions, listed_ids(arguments.ids)));
  const std::vector<eval::Submission>& submissions = read.chosen;
  const sandbox::Setup setup = SMITH_TRY(sandbox::prepare(arguments.sandbox, until));
  if (const Result<> made = make_folders(arguments.out); !made)
    return fail(Cause::input, "--out: {}", made.error().message);
  const jail::Walls walls = SMITH_TRY(sandbox::Python(setup, {}).start(until));
  warn_about(walls);

  const bool live = ::isatty(STDERR_FILENO) != 0 && !environment("NO_COLOR");
  const auto progress = [&](size_t done) {
    if (live)
      std::fputs(
          fmt::format("\rGraded {} of {}{}", done, submissions.size(), done == submissions.size() ? "\n" : "").c_str(),
          stderr);
  };
  const size_t jobs = arguments.jobs ? static_cast<size_t>(*arguments.jobs) : usable_cores();
  const eval::Summary summary = SMITH_TRY(eval::grade_mbpp(submissions, setup, jobs, progress, until));
  const fs::path file = fs::path(arguments.out) / "summary.json";
  SMITH_TRY(write_file(file, to_pretty_text(schema::write(summary)) + "\n"));
  std::puts(printable(score_text(summary, read.unanswered) + "See " + file.string()).c_str());
  return kExitSolved;
}

}  // namespace

void add_grade_command(Flags& smith) {
  const auto arguments = std::make_shared<GradeArguments>();
  Flags flags = smith.command("grade", "Grade any agent's answers to a benchmark");
  flags.add("benchmark", "mbpp", arguments->benchmark, "The benchmark", {"mbpp"});
  flags.add("--data", "FILE", arguments->data, "The data set, as JSON or JSON Lines, gzipped or not");
  flags.add("--predictions", "FILE|gold", arguments->predictions,
            "Rows of {task_id, solution}, or the reference solutions");
  flags.add("--out", "DIR", arguments->out, "Where to write summary.json");
  flags.add("--ids", "A,B", arguments->ids, "Only these tasks");
  flags.add("--jobs", "N", arguments->jobs, "Tasks at once (default: one for each core)", {1, 1024});
  for (const char* name : {"benchmark", "--data", "--predictions", "--out"}) flags.require(name);
  add_sandbox_flags(flags, arguments->sandbox);
  flags.action([arguments](const Deadline& until) { return grade_predictions(*arguments, until); });
}

}  // namespace smith::cli
