#include "run/run_task.h"

#include <algorithm>

#include "agent/agent.h"
#include "agent/budget.h"
#include "sandbox/python.h"
#include "schema/codec.h"

namespace smith::run {
namespace {

constexpr Seconds kInterpreterStartTime{120};
constexpr Seconds kLastPatchTime{5};

/// Puts every call and its reply in the journal, so that a step can be run again without its tools.
class JournalledTools : public Toolbox {
 public:
  JournalledTools(Toolbox& tools, EventSink& events) : tools_(tools), events_(events) {}

  [[nodiscard]] const std::vector<ToolSignature>& signatures() const override { return tools_.signatures(); }

  ToolReply call(const std::string& name, const std::string& arguments, const Deadline& deadline) override {
    if (const Result<> noted = events_.record(event::ToolCalled{name, arguments}); !noted)
      return {"the run is ending: its journal cannot be written", true};
    const Clock::time_point start = Clock::now();
    ToolReply reply = tools_.call(name, arguments, deadline);
    // A journal that has failed fails again at the step's end, which stops the run.
    ignore(events_.record(event::ToolReturned{reply.text, reply.is_error, seconds_since(start)}));
    return reply;
  }

 private:
  Toolbox& tools_;
  EventSink& events_;
};

/// Saves the workspace's changes as part of each step.
class PatchKeeper : public Interpreter {
 public:
  PatchKeeper(Interpreter& python, Task& task, Recorder& recorder)
      : python_(python), task_(task), recorder_(recorder) {}

  Result<Execution> run(const std::string& code, const Deadline& deadline) override {
    stale_ = true;
    Execution execution = SMITH_TRY(python_.run(code, deadline));
    SMITH_TRY(save(deadline));
    return execution;
  }
  void reset() override { python_.reset(); }

  /// The latest patch, with what a step that was cut short had done. Nothing for a task with no workspace.
  const std::optional<std::string>& last_patch(const Deadline& deadline) {
    if (stale_) ignore(save(deadline));
    return patch_;
  }

 private:
  Result<> save(const Deadline& deadline) {
    Result<std::optional<std::string>> patch = task_.patch(deadline);
    if (!patch) {
      SMITH_TRY(deadline.check());
      // The model can mend this, as by removing a huge file.
      return recorder_.record(event::Warning{"this step's changes were not saved: " + patch.error().message});
    }
    stale_ = false;
    patch_ = std::move(*patch);
    return patch_ ? recorder_.save_patch(*patch_) : Result<>();
  }

  Interpreter& python_;
  Task& task_;
  Recorder& recorder_;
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

/// The parts of one run, which end with it.
class Assembly {
 public:
  Assembly(Task& task, const Result<sandbox::Setup>& setup, const RunOptions& options, Recorder& recorder)
      : task_(task), setup_(setup), options_(options), recorder_(recorder) {}

  /// Only bad input is an error.
  Result<event::RunFinished> run(const Deadline& until) {
    const Limits& limits = options_.limits;
    if (const Result<> ready = assemble(until); !ready) {
      if (ready.error().cause == Cause::input) return fail(ready.error());
      Outcome outcome = agent::outcome_of(ready.error(), limits, until);
      if (awaits_model_ && !until.cancelled()) outcome.stop_reason = StopReason::model_error;
      return event::RunFinished{outcome};
    }

    const Clock::time_point start = Clock::now();
    const Deadline deadline = until.within(agent::working_time(limits.seconds));
    const Result<Problem> problem = pose(deadline);
    if (!problem && problem.error().cause == Cause::input) return fail(problem.error());
    if (!problem) return event::RunFinished{agent::outcome_of(problem.error(), limits, deadline), seconds_since(start)};

    PatchKeeper interpreter(*python_, task_, recorder_);
    Outcome outcome = agent::solve(*problem, limits, {*model_, interpreter, task_.verifier(), recorder_}, deadline);
    const Seconds spare((limits.seconds - seconds_since(start)) * 0.75);
    const auto& patch = interpreter.last_patch(Deadline::after(std::min(spare, kLastPatchTime)));
    if (patch && !outcome.solved()) outcome.solution = *patch;
    return event::RunFinished{std::move(outcome), seconds_since(start)};
  }

 private:
  Result<> assemble(const Deadline& until) {
    const TaskInfo info = task_.info();
    const Json sandbox = setup_ ? setup_for_journal(*setup_) : Json::object();
    SMITH_TRY(recorder_.record(event::RunStarted{info.id, info.benchmark, info.definition, options_.limits, sandbox}));
    if (!setup_) return fail(setup_.error());

    awaits_model_ = true;
    const ModelSource* models = SMITH_TRY(options_.models());
    awaits_model_ = false;
    model_ = models->new_model();
    sampling_ = models->sampling();

    sandbox::Surroundings surroundings = SMITH_TRY(task_.prepare(*setup_, tools_, until));
    SMITH_TRY(tools_.add(options_.servers, until));
    surroundings.tools = &journalled_tools_;
    python_.emplace(*setup_, std::move(surroundings));
    walls_ = SMITH_TRY(python_->start(until.within(kInterpreterStartTime)));
    for (const std::string& warning : sandbox::warnings_about(walls_))
      SMITH_TRY(recorder_.record(event::Warning{warning}));
    return {};
  }

  Result<Problem> pose(const Deadline& deadline) {
    Problem problem = SMITH_TRY(task_.pose(tools_.manual(), deadline));
    SMITH_TRY(recorder_.record(event::ProblemPosed{problem.system_prompt, problem.statement, problem.fresh_attempts,
                                                   sampling_, schema::write(walls_)}));
    return problem;
  }

  Task& task_;
  const Result<sandbox::Setup>& setup_;
  const RunOptions& options_;
  Recorder& recorder_;
  bool awaits_model_ = false;
  std::unique_ptr<Model> model_;
  Json sampling_;
  McpToolbox tools_;
  JournalledTools journalled_tools_{tools_, recorder_};
  std::optional<sandbox::Python> python_;
  jail::Walls walls_;
};

}  // namespace

Result<FinishedRun> run_task(Task& task, const Result<sandbox::Setup>& setup, const RunOptions& options,
                             EventSink& view, const Deadline& until) {
  if (!setup && setup.error().cause == Cause::input) return fail(setup.error());
  Recorder recorder = SMITH_TRY(Recorder::open(options.destination, task.info().id, view));
  Assembly assembly(task, setup, options, recorder);
  Result<event::RunFinished> finished = assembly.run(until);
  if (!finished) {
    recorder.discard();
    return fail(finished.error());
  }
  finished->details = task.details();
  for (const Json& warning : member(finished->details, "warnings"))
    if (warning.is_string()) ignore(recorder.record(event::Warning{warning.get<std::string>()}));
  Result<fs::path> report = recorder.finish(*finished);
  return FinishedRun{std::move(finished->outcome), finished->seconds, recorder.folder(), std::move(report),
                     recorder.patch_file()};
}

}  // namespace smith::run
