#include "session/run_folder.h"

namespace smith::session {

Result<Recorder> open_run_folder(const TaskInfo& task, const SessionOptions& options, Observer& observer) {
  Recorder recorder = SMITH_TRY(Recorder::open(options.destination, task.id, observer, options.resume));
  recorder.mask_with(journal::SecretMask(task.definition));
  if (options.resume) SMITH_TRY(recorder.read_journal());
  const event::RunStarted& started = recorder.state().started;
  // A goal is named after its repository's folder, and --repo may name a copy of that.
  const bool same_id = started.task_id == task.id || task.benchmark == "goal";
  if (!recorder.has_begun() || (same_id && started.benchmark == task.benchmark)) return recorder;
  return fail(Cause::input, "{} holds a run of another task, {} ({})", recorder.folder().string(), started.task_id,
              started.benchmark);
}

Json setup_for_journal(const Result<sandbox::Setup>& setup) {
  if (!setup) return Json::object();
  return {{"config", schema::write(setup->config)}, {"lists_imports", setup->config.lists_imports},
          {"python", setup->python.executable},     {"python_version", setup->python.version},
          {"allow_read", setup->readable},          {"container", setup->container}};
}

event::RunStarted start_of_run(const TaskInfo& task, const Result<sandbox::Setup>& setup,
                               const SessionOptions& options) {
  std::error_code gone;
  return {.task_id = task.id,
          .benchmark = task.benchmark,
          .task = task.definition,
          .limits = options.limits,
          .sandbox = setup_for_journal(setup),
          .settings = options.settings,
          .cwd = options.working_folder.empty() ? fs::current_path(gone) : options.working_folder,
          .is_conversation = options.is_conversation,
          .attempt_number = options.attempt_number};
}

TurnResult result_of_turn(const Recorder& recorder, Result<fs::path> report, event::RunFinished finished) {
  const agent::SessionState& state = recorder.state();
  return {.outcome = std::move(finished.outcome),
          .seconds = finished.seconds,
          .steps = state.other_steps + (state.steps.empty() ? 0 : state.steps.back().number()),
          .usage = state.totals.usage(),
          .limits = state.started.limits,
          .folder = recorder.folder(),
          .report = std::move(report),
          .patch = recorder.patch_file(),
          .details = std::move(finished.details),
          .has_journal = recorder.has_begun(),
          .turn = std::move(finished.turn),
          .choice = state.goes_on_in_attempts() ? state.choice : std::nullopt};
}

}  // namespace smith::session
