#include "eval/job.h"

#include <array>

#include "eval/tries.h"

namespace smith::eval {
namespace {

constexpr size_t kMaxGradedPatchBytes = 128 << 20;

std::string host_name() {
  std::array<char, 256> name{};
  return ::gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "";
}

class Job {
 public:
  Job(const EvalConfig& rig, SharedLimits& commons, const std::string& id, const Deadline& until)
      : rig_(rig), until_(until), turns_(commons, until), folder_(task_folder(rig.folder, id)), result_{.id = id} {}

  TaskResult run() && {
    if (const Result<> done = solve_and_grade(); !done) {
      result_.status = turns_.deadline().cancelled() ? Status::unfinished : Status::error;
      result_.reason = done.error().message;
    }
    result_.queue_seconds = turns_.queue_seconds();
    result_.host = host_name();
    return std::move(result_);
  }

 private:
  Result<> solve_and_grade() {
    const Clock::time_point start = turns_.deadline().now();
    Tries tries = count_tries(rig_.folder, result_);
    if (rig_.limits.cost_usd && !tries.damage.empty()) {
      return fail(Cause::system,
                  "what it has spent of its --max-cost is unknown, since a journal is damaged ({}). To pay for it "
                  "anew, delete {}",
                  tries.damage, folder_.string());
    }
    // Taking a run up again runs its steps again.
    const bool starts_at_work = rig_.benchmark.info().has_workspaces || tries.steps > 0;
    if (starts_at_work) SMITH_TRY(turns_.take_workspace());
    const std::shared_ptr<void> kept = SMITH_TRY(rig_.benchmark.fetch(result_.id, until_));
    if (starts_at_work) SMITH_TRY(turns_.take_core());

    const Spending before = tries.spent;
    const Result<Outcome> outcome = solve(tries);
    tries = count_tries(rig_.folder, result_);
    result_.setup_seconds = Seconds(turns_.ready_at().value_or(start) - start).count();
    if (!outcome) return fail(outcome.error());
    const bool server_failed = tries.starved || (tries.priced_out && tries.spent.retries > before.retries);
    result_.stop_reason = server_failed ? StopReason::model_error : outcome->stop_reason;
    if (tries.starved) {
      return fail(Cause::system, "its budget went on requests that the model's server did not answer{}",
                  tries.last_failure.empty() ? "" : ": " + tries.last_failure);
    }
    if (tries.priced_out) {
      return fail(Cause::system,
                  "its --max-cost went on requests with no reply, or on earlier tries. To pay for it anew, delete {}",
                  folder_.string());
    }
    if (tries.cut_short) {
      return fail(Cause::system, "a request that was lost when its run stopped took some of its budget, and then {}",
                  outcome->error.value_or("that ran out"));
    }
    if (is_failure(outcome->stop_reason) || outcome->stop_reason == StopReason::interrupted)
      return fail(Cause::system, "{}", outcome->error.value_or(""));

    result_.verified = outcome->verified;
    result_.solution = outcome->solution;
    return grade(*outcome);
  }

  Result<Outcome> solve(Tries& tries) {
    // A run whose steps cannot be rebuilt is no reason to give the task up.
    if (tries.can_go_on) {
      Result<Outcome> outcome = run_try(tries);
      if (outcome || turns_.deadline().cancelled()) return outcome;
    }
    tries.begin_another();
    return run_try(tries);
  }

  Result<Outcome> run_try(const Tries& tries) {
    session::Task task = SMITH_TRY(rig_.benchmark.new_task(result_.id));
    session::SessionOptions options{tries.limits(rig_.limits), {try_folder(folder_, tries.count)}};
    options.open_model = [&] { return session::ChosenModel{rig_.models.new_model(), rig_.models.sampling()}; };
    options.resume = true;
    // A run that is over would be taken up again if it were given other settings, such as a new address.
    if (!tries.can_go_on) options.settings = rig_.journal_settings;
    if (!rig_.benchmark.info().has_workspaces) options.walls = rig_.walls;
    session::TurnResult finished =
        SMITH_TRY(session::run_one_turn(std::move(task), rig_.setup, std::move(options), turns_, turns_.deadline()));
    // The journal holds only text, and a patch may be any bytes.
    if (finished.patch) finished.outcome.solution = SMITH_TRY(read_file(*finished.patch, kMaxGradedPatchBytes));
    return std::move(finished.outcome);
  }

  Result<> grade(const Outcome& outcome) {
    SMITH_TRY(turns_.take_core());
    const Clock::time_point start = Clock::now();
    SMITH_TRY(rig_.benchmark.grade(result_, rig_.model_name, until_).context("grading"));
    // A signal to the whole process group ends the tests too, and that is no verdict.
    SMITH_TRY(until_.check());
    result_.grade_seconds = seconds_since(start);
    if (result_.status == Status::failed && outcome.error) result_.reason = *outcome.error + "\n" + result_.reason;
    return {};
  }

  const EvalConfig& rig_;
  const Deadline& until_;
  TaskAdmission turns_;
  fs::path folder_;
  TaskResult result_;
};

}  // namespace

TaskResult do_job(const EvalConfig& rig, SharedLimits& commons, const std::string& id, const Deadline& until) {
  return Job(rig, commons, id, until).run();
}

}  // namespace smith::eval
