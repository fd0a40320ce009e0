#include "agent/loop/recall.h"

#include <utility>

namespace smith::agent {
namespace {

class Recollection {
 public:
  explicit Recollection(RunState& run) : run_(run) {}

  void add(const event::RequestSent& sent) {
    charge_lost_request();
    step_ = {.request = sent, .in_flight = true};
    run_.conversation.open_reply(sent.opening);
  }
  void add(const event::ReplyReceived& reply) {
    const Usage usage = charge(reply.usage);
    step_.action = run_.read({reply.text, reply.reasoning, reply.truncated}, usage, reply.closed);
  }
  void add(const event::RequestFailed& failed) {
    charge(failed.usage);
    if (failed.advice == Advice::correct) step_.action = correction(failed.error);
    if (failed.advice == Advice::shrink)
      run_.window.overflowed(run_.conversation, model(), step_.request.reserved.output_tokens);
  }
  void add(const event::CodeStarted& started) { step_.action = Action{started.thought, started.code, started.repairs}; }
  void add(const event::CodeFinished& ran) { step_.seen.execution = ran.execution(); }
  void add(const event::StepFinished& finished) {
    const Action action = step_.action.value_or(Action{});
    step_.seen.verdict = finished.verdict;
    run_.weigh(action, step_.seen);
    step_ = {.outcome = run_.close_step(action, step_.seen, finished.observation)};
    ++run_.step;
  }
  void add(const event::HistoryShrunk& shrunk) { run_.conversation.shrink_to(shrunk.bytes_after); }
  void add(const event::FreshAttempt& /*fresh*/) { run_.forget_attempt(); }
  /// A run that is taken up after it was reported as stuck, given up or in need of review gets another step.
  void add(const event::RunFinished& /*finished*/) {
    if (step_.outcome && !step_.outcome->solved()) step_.outcome.reset();
  }
  void add(const event::RunResumed& resumed) {
    charge_lost_request();
    run_.conversation.remark(resumed.note);
  }
  void add(const auto& /*other*/) {}

  Recalled finish() && { return {std::move(step_.action), std::move(step_.outcome)}; }

 private:
  /// What is known of the latest step.
  struct Step {
    event::RequestSent request;
    bool in_flight = false;
    std::optional<Action> action;
    Seen seen;
    std::optional<Outcome> outcome;
  };

  [[nodiscard]] ModelInfo model() const { return {step_.request.model, step_.request.api_url}; }

  Usage charge(const Usage& usage) {
    step_.in_flight = false;
    return run_.charge(model(), usage);
  }

  void charge_lost_request() {
    if (step_.in_flight) charge(step_.request.reserved);
  }

  RunState& run_;
  Step step_;
};

}  // namespace

Recalled recall(RunState& run, std::span<const Event> past) {
  Recollection recollection(run);
  for (const Event& event : past) std::visit([&](const auto& each) { recollection.add(each); }, event);
  return std::move(recollection).finish();
}

}  // namespace smith::agent
