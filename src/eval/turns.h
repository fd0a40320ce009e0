#pragma once

#include <atomic>
#include <optional>

#include "eval/capacity.h"
#include "eval/ledger.h"
#include "eval/slots.h"
#include "llm/routing/limiter.h"
#include "session/observer.h"

namespace smith::eval {

/// What the tasks of one process share, and wait for.
struct SharedLimits {
  SharedLimits(const fs::path& folder, const Capacity& capacity, std::optional<double> max_cost_usd)
      : requests(capacity.requests),
        test_runs(capacity.test_runs),
        workspaces(capacity.workspaces),
        rate(capacity.requests_per_minute),
        ledger(folder, max_cost_usd) {}

  Slots requests;
  Slots test_runs;
  Slots workspaces;
  llm::RateLimiter rate;
  Ledger ledger;

  std::atomic<bool> out_of_money = false;
  std::atomic<int> model_errors = 0;  ///< Tasks that the server has failed since it last gave any a reply.
  // By this process:
  std::atomic<int64_t> input_tokens = 0;
  std::atomic<int64_t> output_tokens = 0;
  std::atomic<double> cost_usd = 0;
};

/// One task's place in the queues. It follows the task's events: a request needs a slot and its money, and a step
/// needs a workspace, which it keeps, and a core, which it gives back for the next request. The task's clock stands
/// still while it waits. One thread uses it.
class TaskAdmission : public session::Observer {
 public:
  TaskAdmission(SharedLimits& commons, const Deadline& until);
  TaskAdmission(const TaskAdmission&) = delete;
  ~TaskAdmission() override { settle(std::nullopt); }

  /// For the run: it goes by the task's clock, and comes if the cost ceiling cuts the task.
  [[nodiscard]] const Deadline& deadline() const { return deadline_; }

  /// Waits until what `event` announces may be done.
  Result<> admit(const Event& event) override;
  void on_event(const Event& event, const agent::SessionState& state) override;

  // A workspace is always taken before a core.
  Result<> take_workspace() { return take(commons_.workspaces, workspace_); }
  Result<> take_core() { return take(commons_.test_runs, core_); }

  [[nodiscard]] double queue_seconds() const { return Seconds(Clock::now() - clock_.now()).count(); }
  /// When the problem was posed, or the run taken up again, by the task's clock.
  [[nodiscard]] std::optional<Clock::time_point> ready_at() const { return ready_at_; }

 private:
  Result<> take(Slots& slots, Slots::Slot& slot);
  Result<> await_request(const Usage& reserved);
  /// With no `usage`, the request is charged its reservation.
  void settle(const std::optional<Usage>& usage);

  SharedLimits& commons_;
  Deadline until_;
  TaskClock clock_;
  Cancellation cut_;
  Deadline deadline_;
  Slots::Slot workspace_;
  Slots::Slot core_;
  Slots::Slot request_;
  std::optional<Usage> reserved_;
  std::optional<Clock::time_point> ready_at_;
};

}  // namespace smith::eval
