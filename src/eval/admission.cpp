#include "eval/admission.h"

namespace smith::eval {

TaskAdmission::TaskAdmission(SharedLimits& shared, const Deadline& until)
    : shared_(shared), until_(until), deadline_(until.or_when(over_budget_).by(clock_)) {}

Result<> TaskAdmission::take(Slots& slots, Slots::Slot& slot) {
  if (slot) return {};
  clock_.pause();
  slot = slots.take();
  clock_.resume();
  if (!slot) return fail(Cause::cancelled, "interrupted");
  return {};
}

Result<> TaskAdmission::admit(const Event& event) {
  if (std::holds_alternative<event::CodeStarted>(event)) {
    if (!workspace_) core_.reset();
    SMITH_TRY(take_workspace());
    return take_core();
  }
  const auto* sent = std::get_if<event::RequestSent>(&event);
  if (sent == nullptr) return {};
  core_.reset();
  SMITH_TRY(take(shared_.requests, request_));
  clock_.pause();
  Result<> admitted = await_request(sent->reserved);
  clock_.resume();
  if (!admitted) request_.reset();
  return admitted;
}

Result<> TaskAdmission::await_request(const Usage& reserved) {
  SMITH_TRY(until_.sleep(shared_.rate.book(until_.remaining()).value_or(Seconds(0))));
  const double usd = reserved.cost_usd.value_or(0);
  const bool affordable = SMITH_TRY(shared_.ledger.reserve(usd));
  if (!affordable) {
    shared_.out_of_money = true;
    over_budget_.request();
    return fail(Cause::cancelled, "the evaluation's cost ceiling is reached");
  }
  reserved_ = reserved;
  Result<> in_time = until_.check();
  if (!in_time) settle(Usage{.cost_usd = 0});
  return in_time;
}

void TaskAdmission::on_event(const Event& event, const agent::SessionState& /*state*/) {
  if (const auto* reply = std::get_if<event::ReplyReceived>(&event)) {
    shared_.model_errors = 0;
    settle(reply->usage);
  } else if (const auto* summarised = std::get_if<event::HistorySummarised>(&event)) {
    settle(summarised->usage);
  } else if (const auto* failure = std::get_if<event::RequestFailed>(&event)) {
    settle(failure->usage);
  } else if (std::holds_alternative<event::RunFinished>(event)) {
    settle(std::nullopt);
  } else if (std::holds_alternative<event::ProblemPosed>(event) || std::holds_alternative<event::RunResumed>(event)) {
    if (!ready_at_) ready_at_ = clock_.now();
  }
}

void TaskAdmission::settle(const std::optional<Usage>& usage) {
  if (!reserved_) return;
  const Usage spent = usage.value_or(*reserved_);
  // If this fails, the reservation stays charged, and the next one reports the cause.
  ignore(shared_.ledger.settle(reserved_->cost_usd.value_or(0), spent.cost_usd.value_or(0)));
  shared_.input_tokens += spent.input_tokens;
  shared_.output_tokens += spent.output_tokens;
  shared_.cost_usd += spent.cost_usd.value_or(0);
  reserved_.reset();
  request_.reset();
}

}  // namespace smith::eval
