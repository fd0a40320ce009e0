#include "eval/tries.h"

#include <algorithm>
#include <cmath>

#include "base/text_file.h"
#include "eval/folder.h"
#include "journal/reader.h"
#include "report/totals.h"

namespace smith::eval {
namespace {

/// A smaller loss is a server's usual noise, and no reason to pay for a task twice and give it a second chance.
constexpr double kTellingShare = 0.1;

bool is_telling(auto lost, auto spent) {
  return static_cast<double>(lost) > static_cast<double>(spent) * kTellingShare;
}

void add_loss(Limits& lost, const Usage& usage, double seconds) {
  lost.input_tokens += usage.input_tokens;
  lost.output_tokens += usage.output_tokens;
  lost.seconds += seconds;
}

/// Goes through one journal.
class TryReader {
 public:
  explicit TryReader(Tries& tries) : tries_(tries) {}

  void read(const std::vector<journal::Entry>& entries) {
    for (const journal::Entry& entry : entries) add(entry);
    finish();
  }

 private:
  void add(const journal::Entry& entry) {
    const Event& event = entry.event;
    totals_.add(event);
    seconds_ = std::max(seconds_, entry.clock);
    if (const auto* sent = std::get_if<event::RequestSent>(&event)) {
      in_flight_ = sent->reserved;
    } else if (const auto* reply = std::get_if<event::ReplyReceived>(&event)) {
      in_flight_.reset();
      failures_ = {};
      tries_.steps = reply->step;
      tries_.spent.latency_seconds.push_back(std::round(reply->seconds * 1e4) / 1e4);
    } else if (const auto* failure = std::get_if<event::RequestFailed>(&event)) {
      in_flight_.reset();
      add_loss(failures_, failure->usage, failure->seconds + failure->wait_seconds);
      tries_.last_failure = failure->error;
      // The model did answer a request that it is told to correct.
      if (failure->advice != Advice::correct) note_unanswered(failure->usage);
      // An older journal does not say how long the silence was.
      const bool unknown = failure->text.empty() && failure->silent_seconds == 0;
      idle_seconds_ += (unknown ? failure->seconds : failure->silent_seconds) + failure->wait_seconds;
    } else if (const auto* finished = std::get_if<event::RunFinished>(&event)) {
      end_ = finished->outcome.stop_reason;
      seconds_ = std::max(seconds_, finished->seconds);
    } else if (std::holds_alternative<event::RunResumed>(event)) {
      note_break();
      end_.reset();
    }
  }

  void finish() {
    const Usage usage = totals_.usage();
    tries_.cut_short = (end_ == StopReason::input_tokens && lost_.input_tokens > 0) ||
                       (end_ == StopReason::output_tokens && lost_.output_tokens > 0) ||
                       (end_ == StopReason::time && lost_.seconds > 0);
    const bool drained =
        (end_ == StopReason::input_tokens && is_telling(unanswered_.input_tokens, usage.input_tokens)) ||
        (end_ == StopReason::output_tokens && is_telling(unanswered_.output_tokens, usage.output_tokens));
    tries_.starved =
        (drained && !tries_.cut_short) || (end_ == StopReason::time && idle_seconds_ > (seconds_ - lost_.seconds) / 2);
    tries_.priced_out = end_ == StopReason::cost && is_telling(tries_.earlier_cost_usd + unanswered_usd_,
                                                               tries_.earlier_cost_usd + usage.cost_usd.value_or(0));
    tries_.can_go_on = !tries_.starved && !tries_.cut_short && end_ != StopReason::sandbox_error;

    Spending& spent = tries_.spent;
    spent.input_tokens += usage.input_tokens;
    spent.output_tokens += usage.output_tokens;
    spent.cached_tokens += usage.cached_tokens;
    if (usage.cost_usd) spent.cost_usd = spent.cost_usd.value_or(0) + *usage.cost_usd;
    spent.requests += totals_.requests();
    spent.retries = std::max<int64_t>(spent.requests - std::ssize(spent.latency_seconds), 0);
    spent.seconds += seconds_;
  }

  void note_unanswered(const Usage& usage) {
    add_loss(unanswered_, usage, 0);
    unanswered_usd_ += usage.cost_usd.value_or(0);
  }

  void note_break() {
    if (in_flight_) note_unanswered(*in_flight_);
    if (in_flight_) add_loss(failures_, *in_flight_, 0);
    add_loss(lost_, {failures_.input_tokens, failures_.output_tokens}, failures_.seconds);
    in_flight_.reset();
    failures_ = {};
    idle_seconds_ = 0;
  }

  Tries& tries_;
  report::Totals totals_;
  std::optional<Usage> in_flight_;
  Limits lost_;        ///< What was charged for no reply, just before a break.
  Limits failures_;    ///< What was charged since the last reply.
  Limits unanswered_;  ///< What was charged for no reply, at any time.
  double unanswered_usd_ = 0;
  double idle_seconds_ = 0;
  double seconds_ = 0;
  std::optional<StopReason> end_;
};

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
  TryReader(tries).read(entries ? *entries : journal::salvage(file));
  if (entries) return;
  tries.can_go_on = false;
  tries.damage = entries.error().message;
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
  Tries tries = read_tries(task_folder(folder, result.id));
  result.tries = tries.count;
  result.steps = tries.steps;
  result.spent = tries.spent;
  result.run = tries.count == 0 ? "" : try_folder(task_folder("", result.id), tries.count).string();
  return tries;
}

}  // namespace smith::eval
