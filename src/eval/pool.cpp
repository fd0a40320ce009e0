#include "eval/pool.h"

#include <algorithm>
#include <deque>
#include <map>
#include <thread>

#include "base/file_lock.h"
#include "base/private_files.h"

namespace smith::eval {
namespace {

constexpr Seconds kTickTime{0.2};
/// One or two model errors may be caused by the tasks themselves, as when the server refuses a prompt.
constexpr int kModelErrorsThatHalt = 3;
constexpr int64_t kFailuresBeforeWarning = 5;

/// The flag for the budget that stopped a run, if one did.
std::string_view budget_flag_of(std::optional<StopReason> reason) {
  if (reason == StopReason::steps) return "--max-steps";
  if (reason == StopReason::input_tokens) return "--max-input-tokens";
  if (reason == StopReason::output_tokens) return "--max-output-tokens";
  if (reason == StopReason::time) return "--max-seconds";
  return reason == StopReason::cost ? "--max-cost" : "";
}

class Pool {
 public:
  Pool(const EvalConfig& config, SharedLimits& shared, Watcher& watcher, const Deadline& until)
      : config_(config), shared_(shared), watcher_(watcher), until_(until.or_when(halt_)) {}

  PoolEnd run(size_t jobs, std::span<const TaskResult> tasks) {
    fill_queue(tasks);
    watcher_.tick(tally());
    std::vector<std::jthread> workers = start_workers(std::min(jobs, queue_.size()));
    while (!workers.empty() && until_.or_when(drained_).sleep(kTickTime)) {
      const std::scoped_lock lock(mutex_);
      watcher_.tick(tally());
    }
    for (Slots* slots : {&shared_.requests, &shared_.test_runs, &shared_.workspaces}) slots->close();
    workers.clear();
    if (const Result<> went_on = until_.check(); !went_on && !halted_by_) halted_by_ = went_on.error();
    return {tally(), faulty_tasks_, shared_.out_of_money, halted_by_};
  }

 private:
  struct Waiting {
    std::string id;
    int64_t sample = 1;
    bool was_taken = false;
  };

  void fill_queue(std::span<const TaskResult> tasks) {
    std::vector<const TaskResult*> left;
    counts_.total = std::ssize(tasks);
    for (const TaskResult& task : tasks) {
      counts_.input_tokens += task.spent.input_tokens;
      counts_.output_tokens += task.spent.output_tokens;
      counts_.cost_usd += task.spent.cost_usd.value_or(0);
      if (task.graded()) ++(task.status == Status::passed ? counts_.passed : counts_.failed);
      if (!task.graded()) left.push_back(&task);
    }
    // Tasks that were begun come first. Errors come last, so that a task which always fails delays no other.
    std::ranges::stable_sort(left, {}, [](const TaskResult* task) {
      return task->status == Status::error ? 1 + task->spent.retries : -std::min<int64_t>(task->tries, 1);
    });
    for (const TaskResult* task : left) queue_.push_back({task->id, task->sample});
    done_before_ = counts_.done();
  }

  std::vector<std::jthread> start_workers(size_t count) {
    std::vector<std::jthread> workers;
    const std::scoped_lock lock(mutex_);
    try {
      for (; working_ < count; ++working_) workers.emplace_back([this] { work(); });
    } catch (const std::system_error& error) {
      const std::string text = fmt::format("only {} of {} jobs could start: {}", working_, count, error.what());
      if (workers.empty()) halt({Cause::system, text});
      if (!workers.empty()) watcher_.warn(text);
    }
    return workers;
  }

  void work() {
    while (std::optional<Waiting> next = take_next()) {
      if (next->was_taken) ignore(until_.sleep(kTickTime));
      const Result<std::optional<TaskResult>> result = run_if_free(next->id, next->sample);
      const std::scoped_lock lock(mutex_);
      --counts_.in_flight;
      if (!result) halt(result.error());
      if (result && *result) count(**result);
      if (result && !*result) queue_.push_back({next->id, next->sample, true});
    }
    const std::scoped_lock lock(mutex_);
    if (--working_ == 0) drained_.request();
  }

  std::optional<Waiting> take_next() {
    const std::scoped_lock lock(mutex_);
    if (queue_.empty() || shared_.out_of_money || until_.cancelled()) return std::nullopt;
    Waiting next = std::move(queue_.front());
    queue_.pop_front();
    ++counts_.in_flight;
    return next;
  }

  /// Runs a task and publishes its result. Returns nothing if another process holds the task's lock.
  Result<std::optional<TaskResult>> run_if_free(const std::string& id, int64_t sample) {
    const fs::path folder = task_folder(config_.folder, id, sample);
    SMITH_TRY(make_private_folders(folder));
    const std::optional<Fd> lock = SMITH_TRY(try_lock(folder / ".lock"));
    if (!lock) return std::nullopt;
    TaskResult result = SMITH_TRY(read_result(config_.folder, id, sample));
    if (result.graded()) return result;
    result = do_job(config_, shared_, id, sample, until_);
    SMITH_TRY(publish_result(config_.folder, result));
    return result;
  }

  // The functions below are called with `mutex_` locked.

  void count(const TaskResult& result) {
    if (result.status == Status::unfinished) return;
    if (result.graded()) ++(result.status == Status::passed ? counts_.passed : counts_.failed);
    if (!result.graded()) ++(result.status == Status::error ? counts_.errors : counts_.skipped);
    if (result.status == Status::skipped && !result.needs_network) ++faulty_tasks_;
    watcher_.finished(result, tally());
    if (result.status == Status::failed) watch_budgets(result);
    if (result.stop_reason == StopReason::model_error && ++shared_.model_errors >= kModelErrorsThatHalt)
      halt({Cause::system, fmt::format("stopped early, because the model failed {} tasks in a row: {}",
                                       kModelErrorsThatHalt, result.reason)});
  }

  void watch_budgets(const TaskResult& failure) {
    ++new_failures_;
    if (const std::string_view flag = budget_flag_of(failure.stop_reason); !flag.empty()) ++budget_stops_[flag];
    int64_t stops = 0;
    for (const auto& [flag, times] : budget_stops_) stops += times;
    if (new_failures_ < kFailuresBeforeWarning || stops * 2 <= new_failures_ || std::exchange(warned_, true)) return;
    const auto commonest = std::ranges::max_element(budget_stops_, {}, [](const auto& each) { return each.second; });
    watcher_.warn(
        fmt::format("{} of the {} failures so far ran out of a budget, most often {}. To measure with a "
                    "larger one, start again in another folder.",
                    stops, new_failures_, commonest->first));
  }

  void halt(Error error) {
    if (!halted_by_) halted_by_ = std::move(error);
    halt_.request();
  }

  [[nodiscard]] Tally tally() const {
    Tally now = counts_;
    now.input_tokens += shared_.input_tokens;
    now.output_tokens += shared_.output_tokens;
    now.cost_usd += shared_.cost_usd;
    now.queued =
        static_cast<int64_t>(shared_.requests.waiting() + shared_.test_runs.waiting() + shared_.workspaces.waiting());
    // A task in flight is half done, on average.
    const double partly = static_cast<double>(now.in_flight) / 2;
    if (const auto done = static_cast<double>(now.done() - done_before_); done > 0)
      now.seconds_left =
          seconds_since(start_) / (done + partly) * (static_cast<double>(now.total - now.done()) - partly);
    return now;
  }

  const EvalConfig& config_;
  SharedLimits& shared_;
  Watcher& watcher_;
  Cancellation halt_;
  Cancellation drained_;
  Deadline until_;
  Clock::time_point start_ = Clock::now();

  std::mutex mutex_;
  std::deque<Waiting> queue_;
  size_t working_ = 0;
  Tally counts_;
  int64_t done_before_ = 0;
  int64_t faulty_tasks_ = 0;
  int64_t new_failures_ = 0;
  std::map<std::string_view, int64_t> budget_stops_;
  bool warned_ = false;
  std::optional<Error> halted_by_;
};

}  // namespace

PoolEnd run_pool(const EvalConfig& config, SharedLimits& shared, size_t jobs, std::span<const TaskResult> tasks,
                 Watcher& watcher, const Deadline& until) {
  return Pool(config, shared, watcher, until).run(jobs, tasks);
}

}  // namespace smith::eval
