#include "cli/shown_run.h"

#include <unistd.h>

#include "base/text.h"
#include "cli/exit_code.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/repo_flags.h"
#include "cli/run_ending.h"
#include "cli/run_view.h"

namespace smith::cli {
namespace {

/// A pipe gets the exact bytes, and a terminal only what it will display.
void print_solution(const std::string& solution) {
  std::string text = ::isatty(STDOUT_FILENO) != 0 ? printable(solution) : solution;
  if (!text.ends_with('\n')) text += '\n';
  write_to_stdout(text);
}

int exit_code_of_run(const Outcome& outcome) {
  if (outcome.stop_reason == StopReason::interrupted) return interrupted_exit_code();
  if (outcome.stop_reason == StopReason::needs_review) return kExitNeedsReview;
  return outcome.solved() ? kExitSolved : is_failure(outcome.stop_reason) ? kExitFailed : kExitNotSolved;
}

}  // namespace

Result<int> run_and_show(run::Task& task, const Result<sandbox::Setup>& setup, run::ModelOptions model,
                         run::RunOptions options, const Showing& showing, const Deadline& until) {
  std::optional<run::ModelSource> models;
  model.needs_price = options.limits.cost_usd.has_value();
  options.models = [&]() -> Result<const run::ModelSource*> {
    models = SMITH_TRY(run::ModelSource::open(model, progress_on_stderr(), until));
    return &*models;
  };

  RunView view(showing.spent);
  const run::FinishedRun finished = SMITH_TRY(run::run_task(task, setup, options, view, until));
  const StopReason reason = finished.outcome.stop_reason;
  if (reason == StopReason::solved || reason == StopReason::needs_review || reason == StopReason::no_change)
    print_solution(finished.outcome.solution);
  const bool applies = showing.apply && finished.outcome.solved() && finished.report;
  view.close();
  show_run_ending(finished, view.steps(), view.usage(), !applies);
  say_how_to_go_on(finished, view.limits(), options.destination.output, showing.apply);
  if (!finished.report) return fail(finished.report.error());
  if (applies) SMITH_TRY(apply_and_tell(finished.folder, false, until));
  if (const Result<> sent = wait_for_stdout(until); !sent && sent.error().cause != Cause::cancelled)
    return fail(Cause::system, "cannot write to standard output; the report has the answer");
  return exit_code_of_run(finished.outcome);
}

}  // namespace smith::cli
