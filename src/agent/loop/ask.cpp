#include "agent/loop/ask.h"

#include <utility>

#include "agent/loop/compact.h"
#include "agent/loop/request.h"
#include "agent/tactics/tuning.h"

namespace smith::agent {
namespace {

class Asker {
 public:
  Asker(const SessionState& state, const Seams& seams, const Deadline& deadline)
      : state_(state), seams_(seams), deadline_(deadline) {}

  Result<std::optional<Stop>> ask() {
    if (!state_.strategy.reason_to_restart().empty()) SMITH_TRY(start_afresh(state_.strategy.reason_to_restart()));
    while (true) {
      SMITH_TRY(deadline_.check());
      const ModelInfo model = seams_.model.info();
      SMITH_TRY(suit_actions_to(model, state_, seams_.events));
      // A task of one short answer starts afresh instead.
      if (!state_.posed.fresh_starts) {
        const bool made_request =
            SMITH_TRY(make_room(state_, seams_, model, output_cap(state_.conversation), deadline_));
        if (made_request) continue;
      }
      const tl::expected<Usage, Stop> reserved = SMITH_TRY(reserve(model));
      if (!reserved) return std::optional(reserved.error());
      const std::optional<Failure> failure = SMITH_TRY(send(model, *reserved));
      if (failure) SMITH_TRY(deadline_.check());
      if (state_.action) return std::nullopt;
      if (!failure) return fail(Cause::system, "the model's reply could not be recorded");
      if (std::optional<Stop> stop = SMITH_TRY(recover(*failure, *reserved))) return stop;
    }
  }

 private:
  Result<> start_afresh(std::string reason) {
    SMITH_TRY(seams_.events.record(event::FreshStart{state_.strategy.start() + 1, std::move(reason)}));
    seams_.interpreter.reset();
    seams_.verifier.reset();
    return {};
  }

  /// Shrinks the conversation or starts it afresh if it must, and gives the most that sending it can consume.
  Result<tl::expected<Usage, Stop>> reserve(const ModelInfo& model) {
    Conversation fitted = state_.conversation;
    tl::expected<Usage, Stop> reserved = fit(fitted, model);
    if (const size_t before = state_.conversation.bytes(); fitted.bytes() != before)
      SMITH_TRY(seams_.events.record(
          event::HistoryShrunk{static_cast<int64_t>(before), static_cast<int64_t>(fitted.bytes())}));
    if (reserved || !state_.posed.fresh_starts) return reserved;
    fitted = state_.conversation.without_steps();
    reserved = fit(fitted, model);
    if (reserved) SMITH_TRY(start_afresh("only a short conversation fits the budget"));
    return reserved;
  }

  tl::expected<Usage, Stop> fit(Conversation& conversation, const ModelInfo& model) const {
    conversation.set_prefill(prefill_for(model));
    const auto count = [&](const Conversation& each) {
      return seams_.model.count_input(request_for(each, seams_, deadline_));
    };
    if (state_.started.is_conversation)
      return state_.window.fit_window(conversation, model, state_.budget(), output_cap(conversation), count);
    return state_.window.fit(conversation, model, state_.budget(), output_cap(conversation), state_.steps_left(),
                             count);
  }

  [[nodiscard]] int64_t output_cap(const Conversation& conversation) const {
    const int64_t left = state_.budget().output_left();
    const Step* step = state_.unfinished_step();
    if (!conversation.prefill().empty() && step != nullptr && !step->samples.empty())
      return state_.pacing.cap_of_further_sample(left, state_.steps_left());
    if (!conversation.prefill().empty()) return Pacing::cap_after_prefill(left, state_.steps_left());
    return state_.pacing.output_cap(left, state_.steps_left(), state_.posed.fresh_starts && conversation.steps() == 0);
  }

  /// Each of a run's attempts has a seed of its own, and begins at another prefill.
  [[nodiscard]] int64_t earlier_attempts() const { return state_.started.attempt_number - 1; }

  [[nodiscard]] std::string prefill_for(const ModelInfo& model) const {
    if (!model.takes_prefill || seams_.prefills.empty()) return "";
    const int64_t turn = state_.next_step - 1 + state_.rejected_samples + earlier_attempts();
    return seams_.prefills[static_cast<size_t>(turn) % seams_.prefills.size()];
  }

  /// Makes one request, and gives its failure if it had no reply.
  Result<std::optional<Failure>> send(const ModelInfo& model, const Usage& reserved) {
    const event::RequestSent sent{
        state_.next_step, model.name,         model.api_url, state_.strategy.temperature(earlier_attempts() == 0),
        reserved,         prefill_for(model), model.dropped};
    // The state's conversation gets the prefill only from that event.
    Conversation conversation = state_.conversation;
    conversation.set_prefill(sent.prefill);
    Request request = request_for(conversation, seams_, deadline_);
    request.temperature = sent.temperature;
    request.seed_offset = earlier_attempts() * tuning::kSeedsPerAttempt;
    if (state_.stops_at_fence(conversation)) request.stops = tuning::kClosingFence;
    if (!sent.prefill.empty()) request.stops = tuning::kEndsOfFunction;
    return send_request(sent, std::move(request), model, seams_);
  }

  /// Gets ready to ask again, or says why that is of no use.
  Result<std::optional<Stop>> recover(const Failure& failure, const Usage& reserved) {
    if (failure.advice != Advice::shrink) return wait_to_retry(failure, deadline_);
    if (reserved.output_tokens > tuning::kSmallestCap || Conversation(state_.conversation).shrink())
      return std::nullopt;
    return Stop{StopReason::model_error, "the task does not fit the model's window: " + failure.error.message};
  }

  const SessionState& state_;
  const Seams& seams_;
  const Deadline& deadline_;
};

}  // namespace

Result<std::optional<Stop>> ask(const SessionState& state, const Seams& seams, const Deadline& deadline) {
  return Asker(state, seams, deadline).ask();
}

}  // namespace smith::agent
