#include "frontends/cli/views/shown_run.h"

#include <unistd.h>

#include "base/text.h"
#include "frontends/cli/options/repo_task.h"
#include "frontends/cli/terminal/exit_code.h"
#include "frontends/cli/terminal/output.h"
#include "frontends/cli/terminal/progress.h"
#include "frontends/cli/terminal/terminal.h"
#include "frontends/cli/views/attempts_view.h"
#include "frontends/cli/views/run_ending.h"
#include "frontends/cli/views/run_view.h"
#include "frontends/runs/run_list.h"
#include "journal/journal.h"

namespace smith::cli {
namespace {

/// In place of a `RunView`, under --quiet.
class WarningsView : public session::Observer {
 public:
  void on_event(const Event& event, const agent::SessionState& /*state*/) override {
    if (const auto* warning = std::get_if<event::Warning>(&event)) tell_on_stderr("warning: " + warning->text);
  }
};

/// A pipe gets the exact bytes, and a terminal only what it will display.
void print_solution(const std::string& solution) {
  std::string text = ::isatty(STDOUT_FILENO) != 0 ? printable(solution) : solution;
  if (!text.ends_with('\n')) text += '\n';
  write_to_stdout(text);
}

void remember_if_named(const session::SessionOptions& options) {
  if (options.destination.folder.empty() || options.resume) return;
  if (const Result<> noted = frontends::remember_run(options.destination.folder); !noted)
    tell_on_stderr("warning: " + noted.error().message);
}

}  // namespace

Result<int> run_and_show(session::Task task, const Result<sandbox::Setup>& setup, llm::ModelOptions model,
                         session::SessionOptions options, bool apply, const OutputFlags& shown, const Deadline& until,
                         session::AttemptOptions attempts, const std::string& message) {
  std::optional<llm::ModelSource> models;
  model.needs_price = options.limits.cost_usd.has_value();
  model.parallel_tasks = static_cast<int>(attempts.at_once);
  options.open_model = [&]() -> Result<ChosenModel> {
    if (!models) models = SMITH_TRY(llm::ModelSource::open(model, progress_on_stderr(), until));
    return ChosenModel{models->new_model(), models->sampling()};
  };

  RunView view;
  WarningsView warnings;
  std::unique_ptr<session::Session> running;
  session::TurnResult finished;
  if (attempts.count > 1) {
    AttemptsView attempts_view(shown.quiet);
    attempts.observer_of = std::bind_front(&AttemptsView::of_attempt, &attempts_view);
    attempts.makes_no_steps = !message.empty();
    attempts.on_open = [&] { remember_if_named(options); };
    finished = SMITH_TRY(session::run_attempts(task, setup, options, attempts, attempts_view, until));
  }
  if (attempts.count == 1 || !message.empty()) {
    session::Observer& observer = shown.quiet ? static_cast<session::Observer&>(warnings) : view;
    running = SMITH_TRY(session::Session::open(std::move(task), setup, options, observer, until));
    remember_if_named(options);
    // A run that is over makes no more events, so its last one is given again.
    if (const agent::SessionState& state = running->state(); shown.json && running->last_turn() && message.empty())
      options.destination.on_line(journal::line_of(state.ending(), journal::timestamp(), state.seconds));
    if (!message.empty()) running->submit(operation::SendMessage{message});
    finished = SMITH_TRY(running->finish_turn());
  }
  const StopReason reason = finished.outcome.stop_reason;
  const bool has_result =
      reason == StopReason::solved || reason == StopReason::needs_review || reason == StopReason::no_change;
  if (!shown.json && finished.turn && !finished.turn->summary.empty()) print_solution(finished.turn->summary);
  if (!shown.json && !finished.turn && has_result) print_solution(finished.outcome.solution);
  const bool applies =
      apply && (running ? running->state().ending().outcome : finished.outcome).solved() && finished.report;
  view.close();
  if (finished.turn) show_turn_ending(*finished.turn, finished.outcome);
  if (!finished.turn) show_run_ending(finished, !applies);
  say_how_to_go_on(finished, options.destination.output, apply);
  // Removing a large workspace takes a while, so the user hears the result first.
  running.reset();
  if (!finished.report) return fail(finished.report.error());
  if (applies) SMITH_TRY(apply_and_tell(finished.folder, false, until));
  if (const Result<> sent = wait_for_stdout(until); !sent && sent.error().cause != Cause::cancelled)
    return fail(Cause::system, "cannot write to standard output; the report has the answer");
  return exit_code_of(finished.outcome);
}

}  // namespace smith::cli
