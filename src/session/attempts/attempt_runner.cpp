#include "session/attempts/attempt_runner.h"

#include <algorithm>
#include <atomic>
#include <system_error>
#include <thread>

#include "session/attempts/adopt.h"

namespace smith::session {
namespace {

constexpr int64_t kTieBreakSteps = 2;
/// No further round begins with less than this share of the time budget.
constexpr double kLeastTimeForRound = 0.05;

bool was_cut_off(const agent::SessionState& run) {
  const StopReason reason = run.ending().outcome.stop_reason;
  return reason == StopReason::interrupted || is_failure(reason);
}

/// The preparation as one attempt sees it. Making an environment may change what all of them share.
class SharedPreparation : public PreparedTask {
 public:
  SharedPreparation(const std::shared_ptr<PreparedTask>& prepared, std::mutex& mutex) : mutex_(mutex) {
    const std::scoped_lock lock(mutex_);
    own_ = prepared->copy_for_attempt();
    if (!own_) own_ = prepared;
  }

  Result<std::unique_ptr<TaskEnvironment>> new_environment(mcp::McpToolbox& tools, const Deadline& deadline) override {
    const std::scoped_lock lock(mutex_);
    return own_->new_environment(tools, deadline);
  }
  [[nodiscard]] sandbox::Setup interpreter_setup(sandbox::Setup setup) const override {
    return own_->interpreter_setup(std::move(setup));
  }

 private:
  std::mutex& mutex_;
  std::shared_ptr<PreparedTask> own_;
};

}  // namespace

bool AttemptRunner::wants_more(const report::SavedAttempt& attempt, bool is_first_round, bool retries_all) const {
  const Outcome& outcome = attempt.state.ending().outcome;
  if (attempt.number == 0 || outcome.solved() || stalled_.contains(attempt.number)) return false;
  if (!attempt.state.finished || is_ceiling(outcome.stop_reason)) return true;
  return is_first_round && (retries_all || was_cut_off(attempt.state));
}

std::vector<AttemptRunner::Share> AttemptRunner::plan_round(const PreparedTask& prepared, bool is_first_round,
                                                            bool retries_all) {
  std::vector<Claim> claims;
  bool has_answer = false;
  bool is_any_unbegun = false;
  for (const report::SavedAttempt& attempt : saved_) {
    const bool goes_on = wants_more(attempt, is_first_round, retries_all);
    claims.push_back({spent_by(attempt.state), goes_on ? std::optional(needed_by(attempt.state)) : std::nullopt});
    has_answer = has_answer || attempt.state.ending().outcome.solved();
    is_any_unbegun = is_any_unbegun || (goes_on && attempt.state.steps.empty());
  }
  // An attempt's first share comes before a tie-break.
  const bool may_tie = has_answer && !is_any_unbegun && prepared.model_breaks_ties();
  const std::vector<std::optional<Limits>> limits =
      divide_budget(options_.limits, claims, may_tie ? tie_break_reserve(options_.limits) : Amounts{});
  std::vector<Share> shares;
  for (size_t at = 0; at < saved_.size(); ++at)
    if (limits[at]) shares.push_back({&saved_[at], *limits[at]});
  return shares;
}

Result<> AttemptRunner::run_rounds(const TaskInfo& task, const std::shared_ptr<PreparedTask>& prepared,
                                   bool retries_all, const Deadline& deadline) {
  std::mutex preparation_mutex;
  const Task shared{
      task, [&](const sandbox::Setup& /*setup*/, const Deadline& /*deadline*/) {
        return Result<std::shared_ptr<PreparedTask>>(std::make_shared<SharedPreparation>(prepared, preparation_mutex));
      }};
  const Deadline until = deadline.or_when(stop_);
  for (bool is_first = true; until.check(); is_first = false) {
    if (!is_first && until.remaining() < Seconds(options_.limits.seconds * kLeastTimeForRound)) break;
    const std::vector<Share> shares = plan_round(*prepared, is_first, retries_all);
    if (shares.empty()) break;
    run_round(shared, shares, until);
  }
  return error_ ? fail(*error_) : Result<>();
}

void AttemptRunner::run_round(const Task& task, const std::vector<Share>& shares, const Deadline& deadline) {
  const size_t lanes = std::min(static_cast<size_t>(attempts_.at_once), shares.size());
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t at = next++; at < shares.size() && deadline.check(); at = next++) {
      auto [attempt, limits] = shares[at];
      // Those that wait for this one's place must get as much time.
      const size_t turns = (shares.size() - at + lanes - 1) / lanes;
      limits.seconds = attempt->state.seconds + deadline.remaining().count() / static_cast<double>(turns);
      const int64_t step_before = attempt->state.next_step;
      const Result<> ran = run_session(task, *attempt, limits, deadline);

      const std::scoped_lock lock(mutex_);
      const bool lacked_time = attempt->state.ending().outcome.stop_reason == StopReason::time;
      if (!ran || (lacked_time && attempt->state.next_step == step_before)) stalled_.insert(attempt->number);
      if (ran || !deadline.check()) continue;
      error_ = Error{ran.error().cause, fmt::format("attempt {}: {}", attempt->number, ran.error().message)};
      if (error_->cause == Cause::input) stop_.request();
    }
  };
  std::vector<std::jthread> others;
  try {
    while (others.size() + 1 < lanes) others.emplace_back(work);
  } catch (const std::system_error& error) {
    ignore(error);  // The threads that did start take the rest.
  }
  work();
}

Result<> AttemptRunner::run_session(const Task& task, report::SavedAttempt& attempt, const Limits& limits,
                                    const Deadline& deadline) {
  SessionOptions options = options_;
  options.limits = limits;
  options.resume = true;
  if (attempt.state.time.empty()) options.settings = first_settings_;
  options.attempt_number = std::max<int64_t>(attempt.number, 1);
  options.destination = {folder_ / attempt.folder};
  if (options_.destination.on_line) {
    options.destination.on_line = [this, number = attempt.number](std::string_view line) {
      const std::scoped_lock lock(mutex_);
      options_.destination.on_line(
          fmt::format(R"({{"type":"attempt_event","attempt_number":{},"event":{}}})", number, line));
    };
  }
  sandbox::Setup setup = setup_;
  if (std::error_code ignored; !setup.out_dir.empty())
    setup.out_dir = fs::absolute(options.destination.folder / kAttemptFilesFolder, ignored);
  if (attempt.number == 0) {
    options.servers.clear();
    if (options.settings.is_object()) options.settings.erase("system_prompt");
    setup.files.clear();
    setup.out_dir.clear();
  }

  const std::unique_ptr<Session> session = SMITH_TRY(
      Session::open(task, std::move(setup), std::move(options), attempts_.observer_of(attempt.number), deadline));
  const Result<TurnResult> finished = session->finish_turn();
  attempt.state = session->state();
  attempt.state.shorten_tool_calls();
  return finished ? Result<>() : fail(finished.error());
}

Result<Outcome> AttemptRunner::run_tie_break(const Task& question, const Deadline& deadline) {
  const std::string folder = fmt::format("{}/{}", report::kAttemptsFolder, question.info.id);
  auto own = std::ranges::find(saved_, folder, &report::SavedAttempt::folder);
  if (own != saved_.end() && own->state.ending().outcome.solved()) return own->state.ending().outcome;

  std::vector<Claim> claims;
  for (const report::SavedAttempt& attempt : saved_)
    if (attempt.folder != folder) claims.push_back({spent_by(attempt.state)});
  const agent::SessionState so_far = own == saved_.end() ? agent::SessionState() : own->state;
  claims.push_back({spent_by(so_far), needed_by(so_far)});
  std::optional<Limits> limits = divide_budget(options_.limits, claims).back();
  if (!limits || !deadline.check()) return fail(Cause::input, "no budget was left");
  limits->steps = std::min(limits->steps, kTieBreakSteps);
  limits->seconds = so_far.seconds + deadline.remaining().count();
  if (own == saved_.end()) own = saved_.insert(saved_.end(), {0, folder});
  SMITH_TRY(run_session(question, *own, *limits, deadline));
  return own->state.ending().outcome;
}

}  // namespace smith::session
