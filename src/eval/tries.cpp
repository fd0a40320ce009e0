#include "eval/tries.h"

#include <algorithm>
#include <cmath>

#include "base/text_file.h"
#include "eval/folder.h"
#include "report/attempts.h"
#include "report/saved_run.h"

namespace smith::eval {
namespace {

/// Every server loses a few requests. A task gets a second try only if they took more than this share of its budget.
constexpr double kSignificantShare = 0.1;

bool is_significant(auto lost, auto spent) {
  return static_cast<double>(lost) > static_cast<double>(spent) * kSignificantShare;
}

void add_loss(Limits& lost, const Usage& usage, double seconds) {
  lost.input_tokens += usage.input_tokens;
  lost.output_tokens += usage.output_tokens;
  lost.seconds += seconds;
}

/// What a try was charged for requests that got no reply.
struct Losses {
  Limits at_breaks;   ///< For those just before a kill, an interruption or a dead server ended its process.
  Limits unanswered;  ///< For those at any time.
  double unanswered_usd = 0;
  double idle_seconds = 0;  ///< How long its last process waited on a silent server.
};

Losses losses_of(const agent::SessionState& run) {
  Losses losses;
  Limits since_reply;
  int64_t process = 0;
  const auto end_process = [&] {
    add_loss(losses.at_breaks, {since_reply.input_tokens, since_reply.output_tokens}, since_reply.seconds);
    since_reply = {};
  };
  for (const agent::Step& step : run.steps) {
    for (const auto& [usage, resumption, reply_seconds, failure] : step.requests) {
      if (std::exchange(process, resumption) != resumption) end_process();
      const bool is_last_process = resumption == run.resumptions;
      if (reply_seconds) since_reply = {};
      if (reply_seconds || (!failure && is_last_process)) continue;
      add_loss(since_reply, usage, failure ? failure->seconds + failure->wait_seconds : 0);
      if (failure && is_last_process) losses.idle_seconds += failure->silent_seconds + failure->wait_seconds;
      // The model did answer a request that it is told to correct.
      if (failure && failure->advice == Advice::correct) continue;
      add_loss(losses.unanswered, usage, 0);
      losses.unanswered_usd += usage.cost_usd.value_or(0);
    }
  }
  if (process != run.resumptions) end_process();
  return losses;
}

std::optional<RetryReason> retry_reason_of(const agent::SessionState& run, double earlier_cost_usd) {
  const StopReason end = run.ending().outcome.stop_reason;
  const Usage usage = run.totals.usage();
  const auto [lost, unanswered, unanswered_usd, idle_seconds] = losses_of(run);
  const bool request_lost = (end == StopReason::input_tokens && lost.input_tokens > 0) ||
                            (end == StopReason::output_tokens && lost.output_tokens > 0) ||
                            (end == StopReason::time && lost.seconds > 0);
  const bool tokens_unanswered =
      (end == StopReason::input_tokens && is_significant(unanswered.input_tokens, usage.input_tokens)) ||
      (end == StopReason::output_tokens && is_significant(unanswered.output_tokens, usage.output_tokens));
  if (end == StopReason::time && idle_seconds > (run.seconds - lost.seconds) / 2) return RetryReason::server_silent;
  if (request_lost) return RetryReason::request_lost;
  if (tokens_unanswered) return RetryReason::server_silent;
  if (end == StopReason::cost &&
      is_significant(earlier_cost_usd + unanswered_usd, earlier_cost_usd + usage.cost_usd.value_or(0)))
    return RetryReason::cost_lost;
  return std::nullopt;
}

/// Adds what one journal says of its own requests.
void add_requests(const agent::SessionState& run, Tries& tries) {
  Spending& spent = tries.spent;
  for (const agent::Step& step : run.steps) {
    if (step.reply) ++tries.steps;
    tries.dropped.insert(step.request.dropped.begin(), step.request.dropped.end());
    for (const agent::RequestRecord& request : step.requests) {
      if (request.reply_seconds) spent.latency_seconds.push_back(std::round(*request.reply_seconds * 1e4) / 1e4);
      if (request.failure) tries.last_failure = request.failure->error;
    }
  }
  const Usage usage = run.totals.usage();
  spent.input_tokens += usage.input_tokens;
  spent.output_tokens += usage.output_tokens;
  spent.cached_tokens += usage.cached_tokens;
  if (usage.cost_usd) spent.cost_usd = spent.cost_usd.value_or(0) + *usage.cost_usd;
  spent.requests += run.totals.requests();
  spent.retries = std::max<int64_t>(spent.requests - std::ssize(spent.latency_seconds), 0);
}

/// A run with several attempts has its requests in their journals.
void add_try(const agent::SessionState& run, const std::vector<report::SavedAttempt>& attempts, Tries& tries) {
  const bool has_attempts = run.started.attempt_count > 1;
  if (!has_attempts) {
    add_requests(run, tries);
    tries.retry_reason = retry_reason_of(run, tries.earlier_cost_usd);
  }
  for (const report::SavedAttempt& attempt : attempts) {
    add_requests(attempt.state, tries);
    if (run.finished && !run.finished->outcome.solved() && !tries.retry_reason)
      tries.retry_reason = retry_reason_of(attempt.state, tries.earlier_cost_usd);
  }
  tries.spent.seconds += run.seconds;
  // Tokens and time start afresh in a new try. Money does not, so a new try would not help there.
  const bool needs_new_try = tries.retry_reason && tries.retry_reason != RetryReason::cost_lost;
  tries.can_go_on = !needs_new_try && run.ending().outcome.stop_reason != StopReason::sandbox_error;
}

/// A journal that has been emptied, cut short or deleted still reads well. The run's report, if it wrote one, then
/// shows more requests. In that case this charges what the report shows, on top of the earlier tries, and gives true.
bool charge_from_report(const fs::path& folder, const Spending& earlier, Spending& spent) {
  const Json report =
      parse_json(read_text_file(folder / "report.json", journal::kMaxBytes).value_or("")).value_or(Json());
  const auto raise = [&](int64_t Spending::* total, const char* name) {
    const Json& count = member(report, name);
    if (count.is_number_integer()) spent.*total = std::max(spent.*total, earlier.*total + count.get<int64_t>());
  };
  const int64_t journalled = spent.requests;
  raise(&Spending::requests, "total_requests");
  if (spent.requests == journalled) return false;
  raise(&Spending::input_tokens, "total_input_tokens");
  raise(&Spending::output_tokens, "total_output_tokens");
  raise(&Spending::cached_tokens, "total_cached_tokens");
  if (const Json& cost = member(report, "cost_usd"); cost.is_number())
    spent.cost_usd = std::max(spent.cost_usd.value_or(0), earlier.cost_usd.value_or(0) + cost.get<double>());
  return true;
}

void read_journal_of_try(const fs::path& file, Tries& tries) {
  std::error_code ignored;
  tries.can_go_on = !fs::exists(file, ignored);
  if (tries.can_go_on) return;
  const Result<std::vector<journal::Entry>> entries = journal::read(file);
  const agent::SessionState run = report::state_of_entries(entries ? *entries : journal::salvage(file));
  const Result<std::vector<report::SavedAttempt>> attempts =
      report::read_attempts(file.parent_path(), run.started.attempt_count > 1 ? run.started.attempt_count : 0);
  add_try(run, attempts.value_or(std::vector<report::SavedAttempt>()), tries);
  tries.has_begun = entries && !entries->empty();
  if (entries && attempts) return;
  tries.can_go_on = false;
  tries.damage = entries ? attempts.error().message : entries.error().message;
}

}  // namespace

Limits Tries::limits(const Limits& usual) const {
  Limits limits = usual;
  if (limits.cost_usd) limits.cost_usd = std::max(*limits.cost_usd - earlier_cost_usd, 0.0);
  return limits;
}

void Tries::begin_another() { *this = {count + 1, spent, spent.cost_usd.value_or(0), damage}; }

fs::path try_folder(const fs::path& task_folder, int64_t number) { return task_folder / fmt::format("try-{}", number); }

Tries read_tries(const fs::path& task_folder) {
  Tries tries;
  std::error_code ignored;
  while (fs::is_directory(try_folder(task_folder, tries.count + 1), ignored)) {
    tries.begin_another();
    const fs::path folder = try_folder(task_folder, tries.count);
    const Spending earlier = tries.spent;
    read_journal_of_try(folder / journal::kFileName, tries);
    if (charge_from_report(folder, earlier, tries.spent)) {
      tries.can_go_on = false;
      if (tries.damage.empty()) tries.damage = fmt::format("{} has lost lines", (folder / journal::kFileName).string());
    }
  }
  return tries;
}

Tries count_tries(const fs::path& folder, TaskResult& result) {
  Tries tries = read_tries(task_folder(folder, result.id, result.sample));
  result.tries = tries.count;
  result.steps = tries.steps;
  result.spent = tries.spent;
  result.dropped.assign(tries.dropped.begin(), tries.dropped.end());
  result.run = tries.count == 0 ? "" : try_folder(task_folder("", result.id, result.sample), tries.count).string();
  return tries;
}

}  // namespace smith::eval
