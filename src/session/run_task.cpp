#include "session/run_task.h"

#include <algorithm>

#include "agent/loop/agent.h"
#include "agent/loop/budget.h"
#include "base/text.h"
#include "schema/codec.h"
#include "session/rebuild.h"
#include "session/stage.h"
#include "session/task_note.h"
#include "workspace/view/disk_room.h"

namespace smith::session {
namespace {

constexpr Seconds kInterpreterStartTime{120};
constexpr Seconds kLastPatchTime{5};

/// Passes on the events of tool calls, and notices a call that failed on a full disk. The model's code may well hide
/// that failure, and there may be room again by the end of its step.
class FullDiskWatch : public EventSink {
 public:
  explicit FullDiskWatch(EventSink& next) : next_(next) {}

  Result<> record(const Event& event) override {
    const auto* returned = std::get_if<event::ToolReturned>(&event);
    if (returned != nullptr && room_ && workspace::mentions_full_disk(returned->text))
      room_ = workspace::require_disk_room(true);
    return next_.record(event);
  }
  void stream(std::string_view text) override { next_.stream(text); }

  /// Fails if the step that has just given `output` may have lost a write.
  Result<> check_step(std::string_view output) {
    if (room_) room_ = workspace::require_disk_room(workspace::mentions_full_disk(output));
    return room_;
  }

 private:
  EventSink& next_;
  Result<> room_;
};

/// Saves the workspace's changes as part of each step.
class PatchKeeper : public Interpreter {
 public:
  PatchKeeper(Stage& stage, Recorder& recorder, FullDiskWatch& disk)
      : stage_(stage), recorder_(recorder), disk_(disk) {}

  Result<Execution> run(const std::string& code, const Deadline& deadline) override {
    stale_ = true;
    Execution execution = SMITH_TRY(stage_.python().run(code, deadline));
    stage_.tools().reuse({});
    SMITH_TRY(save(deadline, execution.output));
    if (const std::string note = stage_.task().take_note(); !note.empty()) execution.output += kTaskNoteStart + note;
    return execution;
  }
  [[nodiscard]] std::string cut_output() const override { return stage_.python().cut_output(); }
  void reset() override { stage_.python().reset(); }

  /// The latest patch, with what a step that was cut short had done. Nothing for a task with no workspace.
  const std::optional<std::string>& last_patch(const Deadline& deadline) {
    if (stale_) ignore(save(deadline));
    return patch_;
  }

  /// A full disk is an error. The step then stays unfinished, and a resumed run does it again.
  Result<> save(const Deadline& deadline, std::string_view step_output = {}) {
    Result<std::optional<std::string>> patch = stage_.task().patch(deadline);
    if (!patch || *patch) SMITH_TRY(disk_.check_step(patch ? step_output : patch.error().message));
    if (!patch) {
      SMITH_TRY(deadline.check());
      // The model can mend this, as by removing a huge file.
      return recorder_.record(event::Warning{"this step's changes were not saved: " + patch.error().message});
    }
    stale_ = false;
    patch_ = std::move(*patch);
    return patch_ ? recorder_.save_patch(*patch_) : Result<>();
  }

 private:
  Stage& stage_;
  Recorder& recorder_;
  FullDiskWatch& disk_;
  std::optional<std::string> patch_;
  bool stale_ = false;
};

Json setup_for_journal(const sandbox::Setup& setup) {
  return {{"config", schema::write(setup.config)},
          {"python", setup.python.executable},
          {"python_version", setup.python.version},
          {"allow_read", setup.readable},
          {"container", setup.container}};
}

bool is_raised(const Limits& now, const Limits& before) {
  return now.steps > before.steps || now.input_tokens > before.input_tokens ||
         now.output_tokens > before.output_tokens || now.seconds > before.seconds ||
         (before.cost_usd && now.cost_usd > before.cost_usd);
}

/// The parts of one run, which end with it.
class Assembly {
 public:
  Assembly(Task& task, const Result<sandbox::Setup>& setup, const RunOptions& options, Recorder& recorder,
           const Deadline& until)
      : task_(task), setup_(setup), options_(options), recorder_(recorder), until_(until) {}

  /// Only bad input is an error.
  Result<Outcome> begin() {
    const TaskInfo info = task_.info();
    Result<> ready = recorder_.record(
        event::RunStarted{info.id, info.benchmark, info.definition, options_.limits, sandbox(), options_.settings});
    if (ready) ready = assemble();
    if (!ready) {
      if (ready.error().cause == Cause::input) return fail(ready.error());
      Outcome outcome = ended_by(ready.error(), until_);
      if (awaits_model_ && !until_.cancelled()) outcome.stop_reason = StopReason::model_error;
      return outcome;
    }
    return pose_and_solve();
  }

  /// Nothing is recorded until all is as it was, and none of that counts against the budget.
  Result<Outcome> resume(History history) {
    SMITH_TRY(history.check_limits(options_.limits));
    SMITH_TRY(assemble());
    event::RunResumed resumed{options_.limits, sandbox(), options_.settings};
    if (!history.posed) {
      SMITH_TRY(recorder_.resume(resumed));
      return pose_and_solve();
    }

    SMITH_TRY(stage_.tools().check_offered(history));
    std::string news;
    if (!history.posed->base.empty()) {
      const std::string patch = SMITH_TRY(history.patch(history.steps.empty() ? "" : history.steps.back().patch_file));
      news = SMITH_TRY(task_.check_base(history.posed->base, patch, until_));
    }
    Problem problem = SMITH_TRY(stage_.pose(until_.within(agent::working_time(options_.limits.seconds))));
    problem.system_prompt = history.posed->system_prompt;
    problem.statement = history.posed->statement;
    problem.fresh_attempts = history.posed->fresh_attempts;
    const std::string unlike = SMITH_TRY(rebuild(history, stage_, until_));
    if (!news.empty()) news += " The work goes on in the tree as it is now, with the run's changes on top. ";
    const std::string doubt(trim(news + unlike));
    // The model may have been told to wind up.
    const bool raised = is_raised(options_.limits, history.started.limits);
    resumed.note = trim(doubt + (raised ? " The budget has been raised." : ""));
    resumed.sampling = sampling_;
    resumed.walls = schema::write(walls_);
    SMITH_TRY(recorder_.resume(resumed));

    // A journal that fails here fails again in the loop, which stops the run.
    if (!doubt.empty()) ignore(recorder_.record(event::Warning{doubt}));
    ignore(warn_of_walls());
    if (const Result<> saved = keeper_.save(until_); !saved) return ended_by(saved.error(), until_);
    stage_.tools().reuse(std::move(history.unfinished_calls));
    history.events.emplace_back(std::move(resumed));
    return solve(problem, start_clock(), history.events);
  }

 private:
  [[nodiscard]] Json sandbox() const { return setup_ ? setup_for_journal(*setup_) : Json::object(); }

  [[nodiscard]] Outcome ended_by(const Error& error, const Deadline& deadline) const {
    return agent::outcome_of(error, options_.limits, deadline);
  }

  Result<> assemble() {
    if (!setup_) return fail(setup_.error());
    awaits_model_ = true;
    const llm::ModelSource* models = SMITH_TRY(options_.models());
    awaits_model_ = false;
    model_ = journal::SecretMask(task_.info().definition).around(models->new_model());
    sampling_ = models->sampling();

    SMITH_TRY(stage_.open(*setup_, options_.servers, until_));
    if (options_.walls) walls_ = *options_.walls;
    if (!options_.walls) walls_ = SMITH_TRY(stage_.python().start(until_.within(kInterpreterStartTime)));
    return {};
  }

  Result<> warn_of_walls() {
    if (options_.walls) return {};
    for (const std::string& warning : sandbox::warnings_about(walls_))
      SMITH_TRY(recorder_.record(event::Warning{warning}));
    return {};
  }

  Deadline start_clock() {
    const Seconds left = agent::working_time(options_.limits.seconds) - Seconds(recorder_.clock());
    recorder_.start_clock(until_);
    return until_.within(std::max(left, Seconds(0)));
  }

  Result<Outcome> pose_and_solve() {
    Deadline deadline = until_;
    const Result<Problem> problem = [&]() -> Result<Problem> {
      SMITH_TRY(warn_of_walls());
      std::string base = SMITH_TRY(task_.base(until_));
      deadline = start_clock();
      Problem posed = SMITH_TRY(stage_.pose(deadline));
      SMITH_TRY(task_.check_solvable());
      SMITH_TRY(recorder_.record(event::ProblemPosed{posed.system_prompt, posed.statement, posed.fresh_attempts,
                                                     sampling_, schema::write(walls_), std::move(base)}));
      return posed;
    }();
    if (problem) return solve(*problem, deadline, {});
    if (problem.error().cause == Cause::input) return fail(problem.error());
    return ended_by(problem.error(), deadline);
  }

  Outcome solve(const Problem& problem, const Deadline& deadline, std::span<const Event> past) {
    const Limits& limits = options_.limits;
    Outcome outcome = agent::solve(problem, limits, {*model_, keeper_, task_.verifier(), recorder_}, deadline, past);
    const Seconds spare((limits.seconds - recorder_.clock()) * 0.75);
    const auto& patch = keeper_.last_patch(Deadline::after(std::min(spare, kLastPatchTime)));
    if (patch && !outcome.solved() && outcome.stop_reason != StopReason::no_change) outcome.solution = *patch;
    return task_.conclude(std::move(outcome));
  }

  Task& task_;
  const Result<sandbox::Setup>& setup_;
  const RunOptions& options_;
  Recorder& recorder_;
  const Deadline& until_;
  bool awaits_model_ = false;
  std::unique_ptr<Model> model_;
  Json sampling_;
  FullDiskWatch disk_{recorder_};
  Stage stage_{task_, disk_};
  PatchKeeper keeper_{stage_, recorder_, disk_};
  jail::Walls walls_;
};

FinishedRun finished_run(event::RunFinished finished, Result<fs::path> report, const Recorder& recorder) {
  return {std::move(finished.outcome), finished.seconds,    recorder.folder(), std::move(report), recorder.patch_file(),
          std::move(finished.details), recorder.has_begun()};
}

Result<std::optional<History>> recall_run(const Task& task, Recorder& recorder) {
  std::optional<History> history = SMITH_TRY(recorder.read_history());
  const TaskInfo info = task.info();
  if (!history) return history;
  // A goal is named after its repository's folder, and --repo may name a copy of that.
  const bool same_id = history->started.task_id == info.id || info.benchmark == "goal";
  if (same_id && history->started.benchmark == info.benchmark) return history;
  return fail(Cause::input, "{} holds a run of another task, {} ({})", recorder.folder().string(),
              history->started.task_id, history->started.benchmark);
}

}  // namespace

Result<FinishedRun> run_task(Task& task, const Result<sandbox::Setup>& setup, const RunOptions& options,
                             EventSink& view, const Deadline& until) {
  if (!setup && setup.error().cause == Cause::input) return fail(setup.error());
  Recorder recorder = SMITH_TRY(Recorder::open(options.destination, task.info().id, view, options.resume));
  recorder.admit_through(options.admit);
  recorder.mask_with(journal::SecretMask(task.info().definition));
  std::optional<History> history;
  if (options.resume) history = SMITH_TRY(recall_run(task, recorder));
  if (history && history->finished && history->is_over(options.limits, options.settings))
    return finished_run(std::move(*history->finished), recorder.write_reports(), recorder);

  Assembly assembly(task, setup, options, recorder, until);
  const bool is_new = !history;
  Result<Outcome> outcome = is_new ? assembly.begin() : assembly.resume(std::move(*history));
  if (!outcome) {
    if (is_new) recorder.discard();
    return fail(outcome.error());
  }
  event::RunFinished finished{std::move(*outcome), recorder.stop_clock(), task.details()};
  for (const Json& warning : member(finished.details, "warnings"))
    if (warning.is_string()) ignore(recorder.record(event::Warning{warning.get<std::string>()}));
  Result<fs::path> report = recorder.finish(finished);
  return finished_run(std::move(finished), std::move(report), recorder);
}

}  // namespace smith::session
