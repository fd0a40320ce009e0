#include "eval/job.h"

#include <array>
#include <map>

#include "eval/tries.h"
#include "session/attempts/attempts.h"

namespace smith::eval {
namespace {

constexpr size_t kMaxGradedPatchBytes = 128 << 20;
/// The distance between the seeds of two samples. A run adds 1 for each repeat of a request, and over a million
/// for each attempt, so no two requests share a seed.
constexpr int64_t kSeedsPerSample = 997;

std::string host_name() {
  std::array<char, 256> name{};
  return ::gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "";
}

class Job {
 public:
  Job(const EvalConfig& config, SharedLimits& shared, const std::string& id, int64_t sample, const Deadline& until)
      : config_(config),
        until_(until),
        admission_(shared, until),
        folder_(task_folder(config.folder, id, sample)),
        result_{.id = id, .sample = sample} {}

  TaskResult run() && {
    if (const Result<> done = solve_and_grade(); !done) {
      result_.status = admission_.deadline().cancelled() ? Status::unfinished : Status::error;
      result_.reason = done.error().message;
    }
    result_.queue_seconds = admission_.queue_seconds();
    result_.host = host_name();
    return std::move(result_);
  }

 private:
  Result<> solve_and_grade() {
    const Clock::time_point start = admission_.deadline().now();
    Tries tries = count_tries(config_.folder, result_);
    if (config_.limits.cost_usd && !tries.damage.empty()) {
      return fail(Cause::system,
                  "what it has spent of its --max-cost is unknown, since a journal is damaged ({}). To pay for it "
                  "anew, delete {}",
                  tries.damage, folder_.string());
    }
    // Resuming a run executes its finished steps again.
    const bool runs_code_first = config_.suite.info().has_workspaces || tries.steps > 0;
    if (runs_code_first) SMITH_TRY(admission_.take_workspace());
    const std::shared_ptr<void> kept = SMITH_TRY(config_.suite.fetch(result_.id, until_));
    if (runs_code_first) SMITH_TRY(admission_.take_core());
    SMITH_TRY(config_.suite.screen(result_, until_));
    if (result_.status == Status::skipped) return until_.check();

    const Spending before = tries.spent;
    const Result<Outcome> outcome = solve(tries);
    tries = count_tries(config_.folder, result_);
    result_.setup_seconds = Seconds(admission_.ready_at().value_or(start) - start).count();
    if (!outcome) return fail(outcome.error());
    const bool server_failed = tries.retry_reason == RetryReason::server_silent ||
                               (tries.retry_reason == RetryReason::cost_lost && tries.spent.retries > before.retries);
    result_.stop_reason = server_failed ? StopReason::model_error : outcome->stop_reason;
    if (tries.retry_reason)
      return fail(Cause::system, "{}", explain(*tries.retry_reason, tries.last_failure, *outcome));
    if (is_failure(outcome->stop_reason) || outcome->stop_reason == StopReason::interrupted)
      return fail(Cause::system, "{}", outcome->error.value_or(""));

    result_.verified = outcome->verified;
    result_.solution = outcome->solution;
    return grade(*outcome);
  }

  [[nodiscard]] std::string explain(RetryReason reason, const std::string& last_failure, const Outcome& outcome) const {
    if (reason == RetryReason::server_silent) {
      return fmt::format("its budget went on requests that the model's server did not answer{}",
                         last_failure.empty() ? "" : ": " + last_failure);
    }
    if (reason == RetryReason::request_lost) {
      return fmt::format("a request that was lost when its run stopped took some of its budget, and then {}",
                         outcome.error.value_or("that ran out"));
    }
    return fmt::format(
        "its --max-cost went on requests with no reply, or on earlier tries. To pay for it anew, delete {}",
        folder_.string());
  }

  Result<Outcome> solve(Tries& tries) {
    // If the latest try cannot be resumed, the task gets a new one.
    if (tries.can_go_on) {
      Result<Outcome> outcome = run_try(tries);
      if (outcome || admission_.deadline().cancelled()) return outcome;
    }
    tries.begin_another();
    return run_try(tries);
  }

  [[nodiscard]] int64_t seed_offset() const { return (result_.sample - 1) * kSeedsPerSample; }

  [[nodiscard]] Json with_own_seed(Json settings) const {
    if (const Json& seed = member(settings, "seed"); seed.is_number_integer())
      settings["seed"] = seed.get<int64_t>() + seed_offset();
    return settings;
  }

  Result<Outcome> run_try(const Tries& tries) {
    session::Task task = SMITH_TRY(config_.suite.new_task(result_.id));
    session::SessionOptions options{tries.limits(config_.limits), {try_folder(folder_, tries.count)}};
    options.open_model = [&] {
      return ChosenModel{config_.models.new_model(seed_offset()), with_own_seed(config_.models.sampling())};
    };
    options.resume = true;
    // Only a new try gets the settings: a finished run would be resumed if they had changed, as with a new address.
    if (!tries.has_begun) options.settings = with_own_seed(config_.journal_settings);
    if (!config_.suite.info().has_workspaces) options.walls = config_.walls;
    session::TurnResult finished = SMITH_TRY(finish_run(std::move(task), std::move(options)));
    choice_ = std::move(finished.choice);
    // The journal holds only text, and a patch may be any bytes.
    if (finished.patch) finished.outcome.solution = SMITH_TRY(read_file(*finished.patch, kMaxGradedPatchBytes));
    return std::move(finished.outcome);
  }

  /// A task's attempts take turns, since the evaluation's jobs already use all that may run at once.
  Result<session::TurnResult> finish_run(session::Task task, session::SessionOptions options) {
    if (config_.attempts > 1) {
      const session::AttemptOptions attempts{
          .count = config_.attempts,
          .observer_of = [this](int64_t /*number*/) -> session::Observer& { return admission_; },
          .before_choice = [this] { return admission_.admit(event::CodeStarted{}); },
          .needs_all = true};
      return session::run_attempts(task, config_.setup, options, attempts, admission_, admission_.deadline());
    }
    const auto running = SMITH_TRY(
        session::Session::open(std::move(task), config_.setup, std::move(options), admission_, admission_.deadline()));
    return running->finish_turn();
  }

  /// Grades each distinct answer that was not chosen. Gives the answers of all attempts, and which of those pass.
  Result<std::vector<std::string>> grade_others(std::map<std::string, bool>& passes) {
    std::vector<std::string> answers;
    for (const event::AttemptRecord& attempt : choice_->attempts) {
      TaskResult other = result_;
      other.solution = attempt.outcome ? attempt.outcome->solution : "";
      if (is_patch(other.solution)) {
        other.solution =
            SMITH_TRY(read_file(config_.folder / result_.run / attempt.folder / "patch.diff", kMaxGradedPatchBytes));
      }
      answers.push_back(other.solution);
      if (other.solution.empty() || other.solution == result_.solution || passes.contains(other.solution)) continue;
      SMITH_TRY(config_.suite.grade(other, config_.model_name, until_)
                    .context(fmt::format("grading attempt {}", attempt.number)));
      if (other.status == Status::error)
        return fail(Cause::system, "grading attempt {}: {}", attempt.number, other.reason);
      passes[other.solution] = other.status == Status::passed;
    }
    return answers;
  }

  void note_attempts(const std::vector<std::string>& answers, std::map<std::string, bool> passes) {
    passes[result_.solution] = result_.status == Status::passed;
    if (choice_->chosen != 0) result_.chosen_attempt = choice_->chosen;
    for (size_t at = 0; at < answers.size(); ++at) {
      const std::optional<Outcome>& outcome = choice_->attempts[at].outcome;
      const GradedAttempt graded{outcome ? std::optional(outcome->stop_reason) : std::nullopt, passes[answers[at]]};
      if (graded.is_claimed() && !result_.first_solved_passed) result_.first_solved_passed = graded.passed;
      result_.attempts.push_back(graded);
    }
  }

  Result<> grade(const Outcome& outcome) {
    SMITH_TRY(admission_.take_core());
    const Clock::time_point start = Clock::now();
    // The chosen answer comes last, so that the grader's logs are of that one.
    std::map<std::string, bool> passes;
    const std::vector<std::string> answers = SMITH_TRY(choice_ ? grade_others(passes) : std::vector<std::string>());
    SMITH_TRY(config_.suite.grade(result_, config_.model_name, until_).context("grading"));
    // A signal to the whole process group also kills the tests, which must not count as a failure.
    SMITH_TRY(until_.check());
    if (choice_) note_attempts(answers, std::move(passes));
    result_.grade_seconds = seconds_since(start);
    if (result_.status == Status::failed && outcome.error) result_.reason = *outcome.error + "\n" + result_.reason;
    return {};
  }

  const EvalConfig& config_;
  const Deadline& until_;
  TaskAdmission admission_;
  fs::path folder_;
  TaskResult result_;
  std::optional<event::AttemptChosen> choice_;
};

}  // namespace

TaskResult do_job(const EvalConfig& config, SharedLimits& shared, const std::string& id, int64_t sample,
                  const Deadline& until) {
  return Job(config, shared, id, sample, until).run();
}

}  // namespace smith::eval
