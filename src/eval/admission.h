#pragma once

#include <atomic>
#include <optional>

#include "eval/capacity.h"
#include "eval/ledger.h"
#include "eval/slots.h"
#include "llm/routing/limiter.h"
#include "session/observer.h"

namespace smith::eval {

/// The limits that the tasks of one process share and wait for.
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
  // What this process has spent.
  std::atomic<int64_t> input_tokens = 0;
  std::atomic<int64_t> output_tokens = 0;
  std::atomic<double> cost_usd = 0;
};

/// Makes one task wait for the shared limits. A request needs a request slot and a reservation of its cost. A step
/// needs a workspace, which the task keeps, and a core, which it releases before its next request. The task's clock
/// is paused while it waits. One thread uses it.
class TaskAdmission : public session::Observer {
 public:
  TaskAdmission(SharedLimits& shared, const Deadline& until);
  TaskAdmission(const TaskAdmission&) = delete;
  ~TaskAdmission() override { settle(std::nullopt); }

  /// The run's deadline. It uses the task's clock, and is cancelled if the evaluation reaches its cost ceiling.
  [[nodiscard]] const Deadline& deadline() const { return deadline_; }

  /// Waits until what `event` announces may be done.
  Result<> admit(const Event& event) override;
  void on_event(const Event& event, const agent::SessionState& state) override;

  // A workspace is always taken before a core.
  Result<> take_workspace() { return take(shared_.workspaces, workspace_); }
  Result<> take_core() { return take(shared_.test_runs, core_); }

  [[nodiscard]] double queue_seconds() const { return Seconds(Clock::now() - clock_.now()).count(); }
  /// When the problem was first posed or the run was resumed, by the task's clock.
  [[nodiscard]] std::optional<Clock::time_point> ready_at() const { return ready_at_; }

 private:
  Result<> take(Slots& slots, Slots::Slot& slot);
  Result<> await_request(const Usage& reserved);
  /// With no `usage`, the request is charged its reservation.
  void settle(const std::optional<Usage>& usage);

  SharedLimits& shared_;
  Deadline until_;
  TaskClock clock_;
  Cancellation over_budget_;
  Deadline deadline_;
  Slots::Slot workspace_;
  Slots::Slot core_;
  Slots::Slot request_;
  std::optional<Usage> reserved_;
  std::optional<Clock::time_point> ready_at_;
};

}  // namespace smith::eval
