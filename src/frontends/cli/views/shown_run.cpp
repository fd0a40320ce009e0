#include "frontends/cli/views/shown_run.h"

#include <unistd.h>

#include "base/text.h"
#include "frontends/cli/options/repo_task.h"
#include "frontends/cli/terminal/exit_code.h"
#include "frontends/cli/terminal/output.h"
#include "frontends/cli/terminal/progress.h"
#include "frontends/cli/views/run_ending.h"
#include "frontends/cli/views/run_view.h"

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

Result<int> run_and_show(session::Task task, const Result<sandbox::Setup>& setup, llm::ModelOptions model,
                         session::SessionOptions options, bool apply, const Deadline& until) {
  std::optional<llm::ModelSource> models;
  model.needs_price = options.limits.cost_usd.has_value();
  options.open_model = [&]() -> Result<ChosenModel> {
    models = SMITH_TRY(llm::ModelSource::open(model, progress_on_stderr(), until));
    return ChosenModel{models->new_model(), models->sampling()};
  };

  RunView view;
  auto running = SMITH_TRY(session::Session::open(std::move(task), setup, options, view, until));
  const session::TurnResult finished = SMITH_TRY(running->finish_turn());
  const StopReason reason = finished.outcome.stop_reason;
  if (reason == StopReason::solved || reason == StopReason::needs_review || reason == StopReason::no_change)
    print_solution(finished.outcome.solution);
  const bool applies = apply && finished.outcome.solved() && finished.report;
  view.close();
  show_run_ending(finished, !applies);
  say_how_to_go_on(finished, options.destination.output, apply);
  // Removing a large workspace takes a while, so the user hears the result first.
  running.reset();
  if (!finished.report) return fail(finished.report.error());
  if (applies) SMITH_TRY(apply_and_tell(finished.folder, false, until));
  if (const Result<> sent = wait_for_stdout(until); !sent && sent.error().cause != Cause::cancelled)
    return fail(Cause::system, "cannot write to standard output; the report has the answer");
  return exit_code_of_run(finished.outcome);
}

}  // namespace smith::cli
