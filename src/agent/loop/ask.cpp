#include "agent/loop/ask.h"

#include <utility>

#include "agent/formats/tool_call.h"
#include "agent/tactics/runaway.h"
#include "agent/tactics/tuning.h"
#include "embedded/prompts/switch_to_text.txt.h"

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
      if (model.actions == Actions::text && state_.conversation.actions() == Actions::native)
        SMITH_TRY(seams_.events.record(event::SwitchedToText{std::string(trim(embedded::switch_to_text))}));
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
    SMITH_TRY(seams_.events.record(event::FreshAttempt{state_.strategy.attempt() + 1, std::move(reason)}));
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
    if (reserved || !state_.posed.fresh_attempts) return reserved;
    fitted = state_.conversation.without_steps();
    reserved = fit(fitted, model);
    if (reserved) SMITH_TRY(start_afresh("only a short conversation fits the budget"));
    return reserved;
  }

  tl::expected<Usage, Stop> fit(Conversation& conversation, const ModelInfo& model) const {
    conversation.set_prefill(prefill_for(model));
    const Budget budget = state_.budget();
    const int64_t steps_left = state_.started.limits.steps - state_.next_step + 1;
    const bool cheap = state_.posed.fresh_attempts && conversation.steps() == 0;
    const int64_t cap = conversation.prefill().empty()
                            ? state_.pacing.output_cap(budget.output_left(), steps_left, cheap)
                            : Pacing::cap_after_prefill(budget.output_left(), steps_left);
    return state_.window.fit(conversation, model, budget, cap, steps_left);
  }

  [[nodiscard]] std::string prefill_for(const ModelInfo& model) const {
    if (!model.takes_prefill || seams_.prefills.empty()) return "";
    return seams_.prefills[static_cast<size_t>(state_.next_step - 1) % seams_.prefills.size()];
  }

  /// The request that the state's last event has announced.
  [[nodiscard]] Request request_within(const Usage& reserved) const {
    Request request{.messages = state_.conversation.messages(),
                    .max_input_tokens = reserved.input_tokens,
                    .max_output_tokens = reserved.output_tokens,
                    .temperature = state_.strategy.temperature(),
                    .deadline = deadline_,
                    .tools = state_.conversation.tools(),
                    .images = &seams_.images};
    if (state_.stops_at_fence()) request.stops = tuning::kClosingFence;
    if (!state_.conversation.prefill().empty()) request.stops = tuning::kEndsOfFunction;
    return request;
  }

  /// Makes one request, and gives its failure if it had no reply.
  Result<std::optional<Failure>> send(const ModelInfo& model, const Usage& reserved) {
    const int64_t step = state_.next_step;
    const std::string prefill = prefill_for(model);
    SMITH_TRY(seams_.events.record(event::RequestSent{step, model.name, model.api_url, state_.strategy.temperature(),
                                                      reserved, prefill, model.dropped}));
    RunawayWatch watch(reserved.output_tokens);
    std::string arrived;
    const Clock::time_point start = deadline_.now();
    Clock::time_point last_heard = start;
    Request request = request_within(reserved);
    request.on_output = [&] { last_heard = deadline_.now(); };
    request.on_text = [&](std::string_view text) {
      if (arrived.empty() && !prefill.empty()) seams_.events.stream(arrived = prefill);
      arrived += text;
      seams_.events.stream(text);
      watch.append(text);
      return !watch.ran_away();
    };
    const auto [reply, reported] = seams_.model.complete(request);
    const Clock::time_point end = deadline_.now();
    const double seconds = Seconds(end - start).count();
    const Usage usage = with_cost(reported, model.price);

    if (reply) {
      SMITH_TRY(seams_.events.record(
          event::ReplyReceived{step, prefill + text_with_tool_calls(reply->items),
                               joined_text<item::Reasoning>(reply->items), reply->truncated, watch.ran_away(), usage,
                               seconds, request.tools.empty() ? Json() : write_reply_items(reply->items)}));
    } else {
      const Failure& failure = reply.error();
      SMITH_TRY(seams_.events.record(event::RequestFailed{step, failure.error.message, failure.advice,
                                                          failure.wait.count(), usage, seconds, std::move(arrived),
                                                          Seconds(end - last_heard).count()}));
    }
    SMITH_TRY(warn_of_excess(usage, reserved));
    return reply ? std::nullopt : std::optional(reply.error());
  }

  Result<> warn_of_excess(const Usage& usage, const Usage& reserved) const {
    if (usage.input_tokens <= reserved.input_tokens && usage.output_tokens <= reserved.output_tokens) return {};
    return seams_.events.record(event::Warning{fmt::format(
        "the server took {} input and {} output tokens where at most {} and {} were due, so a ceiling may be passed",
        usage.input_tokens, usage.output_tokens, reserved.input_tokens, reserved.output_tokens)});
  }

  /// Gets ready to ask again, or says why that is of no use.
  Result<std::optional<Stop>> recover(const Failure& failure, const Usage& reserved) {
    const std::string& message = failure.error.message;
    // The user's own rate limit has no turn before the deadline: a spent budget, and no fault of the model's.
    if (failure.error.cause == Cause::timeout) return Stop{StopReason::time, message};
    if (failure.advice == Advice::stop) return Stop{StopReason::model_error, message};
    if (failure.advice == Advice::shrink) {
      if (reserved.output_tokens > tuning::kSmallestCap || Conversation(state_.conversation).shrink())
        return std::nullopt;
      return Stop{StopReason::model_error, "the task does not fit the model's window: " + message};
    }
    if (failure.wait >= deadline_.remaining())
      return Stop{StopReason::model_error,
                  fmt::format("{}; there is no time to wait {:.1f} s and ask again", message, failure.wait.count())};
    SMITH_TRY(deadline_.sleep(failure.wait));
    return std::nullopt;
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
