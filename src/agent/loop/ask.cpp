#include "agent/loop/ask.h"

#include <utility>

#include "agent/tactics/runaway.h"
#include "agent/tactics/tuning.h"

namespace smith::agent {
namespace {

class Asker {
 public:
  Asker(RunState& run, const Seams& seams, const Deadline& deadline) : run_(run), seams_(seams), deadline_(deadline) {}

  Result<Decision> ask() {
    if (!run_.strategy.reason_to_restart().empty()) SMITH_TRY(start_afresh(run_.strategy.reason_to_restart()));
    while (true) {
      SMITH_TRY(deadline_.check());
      const ModelInfo model = seams_.model.info();
      const tl::expected<Usage, Stop> reserved = SMITH_TRY(reserve(model));
      if (!reserved) return Decision(tl::unexpected(reserved.error()));
      const auto [attempt, ran_away] = SMITH_TRY(send(model, *reserved));
      if (attempt.reply) return Decision(run_.read(*attempt.reply, attempt.usage, ran_away));

      SMITH_TRY(deadline_.check());
      const Failure& failure = attempt.reply.error();
      if (failure.advice == Advice::correct) return Decision(correction(failure.error.message));
      if (auto stop = SMITH_TRY(recover(failure, model, *reserved))) return Decision(tl::unexpected(std::move(*stop)));
    }
  }

 private:
  struct Exchange {
    RequestResult attempt;
    bool ran_away = false;
  };

  Result<> start_afresh(std::string reason) {
    run_.forget_attempt();
    SMITH_TRY(seams_.events.record(event::FreshAttempt{run_.strategy.attempt(), std::move(reason)}));
    seams_.interpreter.reset();
    seams_.verifier.reset();
    return {};
  }

  Result<tl::expected<Usage, Stop>> reserve(const ModelInfo& model) {
    const auto before = static_cast<int64_t>(run_.conversation.bytes());
    tl::expected<Usage, Stop> reserved = fit(run_.conversation, model);
    if (const auto after = static_cast<int64_t>(run_.conversation.bytes()); after != before)
      SMITH_TRY(seams_.events.record(event::HistoryShrunk{before, after}));
    if (!reserved && run_.problem.fresh_attempts) {
      Conversation fresh(run_.problem);
      reserved = fit(fresh, model);
      if (reserved) SMITH_TRY(start_afresh("only a short conversation fits the budget"));
      run_.conversation.open_reply(fresh.opening());
    }
    return reserved;
  }

  /// Gets `conversation` ready to be sent, and gives the most that this can consume.
  tl::expected<Usage, Stop> fit(Conversation& conversation, const ModelInfo& model) const {
    conversation.open_reply(opening_for(model));
    const int64_t steps_left = run_.limits.steps - run_.step + 1;
    const int64_t output_left = run_.budget.output_left();
    const bool cheap = run_.problem.fresh_attempts && conversation.steps() == 0;
    const int64_t cap = conversation.opening().empty() ? run_.pacing.output_cap(output_left, steps_left, cheap)
                                                       : Pacing::cap_after_opening(output_left, steps_left);
    return run_.window.fit(conversation, model, run_.budget, cap, steps_left);
  }

  [[nodiscard]] std::string opening_for(const ModelInfo& model) const {
    const std::vector<std::string>& openings = run_.problem.openings;
    if (!model.takes_prefill || openings.empty()) return "";
    return openings[static_cast<size_t>(run_.step - 1) % openings.size()];
  }

  [[nodiscard]] Request request_within(const Usage& reserved) const {
    Request request{.messages = run_.conversation.messages(),
                    .max_input_tokens = reserved.input_tokens,
                    .max_output_tokens = reserved.output_tokens,
                    .temperature = run_.strategy.temperature(),
                    .deadline = deadline_};
    if (run_.stops_at_fence()) request.stops = tuning::kClosingFence;
    if (!run_.conversation.opening().empty()) request.stops = tuning::kEndsOfFunction;
    return request;
  }

  Result<Exchange> send(const ModelInfo& model, const Usage& reserved) {
    const std::string& opening = run_.conversation.opening();
    RunawayWatch watch(reserved.output_tokens);
    std::string arrived;
    Clock::time_point last_heard;
    Request request = request_within(reserved);
    request.on_output = [&] { last_heard = deadline_.now(); };
    request.on_text = [&](std::string_view text) {
      if (arrived.empty() && !opening.empty()) seams_.events.stream(arrived = opening);
      arrived += text;
      seams_.events.stream(text);
      watch.append(text);
      return !watch.ran_away();
    };
    SMITH_TRY(seams_.events.record(
        event::RequestSent{run_.step, model.name, model.api_url, request.temperature, reserved, opening}));
    const Clock::time_point start = last_heard = deadline_.now();
    RequestResult attempt = seams_.model.complete(request);
    const Clock::time_point end = deadline_.now();
    const double seconds = Seconds(end - start).count();
    const Usage usage = run_.charge(model, attempt.usage);

    if (auto& reply = attempt.reply) {
      reply->text.insert(0, opening);
      SMITH_TRY(seams_.events.record(event::ReplyReceived{run_.step, reply->text, reply->reasoning, reply->truncated,
                                                          watch.ran_away(), usage, seconds}));
    } else {
      const Failure& failure = reply.error();
      SMITH_TRY(seams_.events.record(event::RequestFailed{run_.step, failure.error.message, failure.advice,
                                                          failure.wait.count(), usage, seconds, std::move(arrived),
                                                          Seconds(end - last_heard).count()}));
    }
    SMITH_TRY(warn_of_excess(usage, reserved));
    return Exchange{std::move(attempt), watch.ran_away()};
  }

  Result<> warn_of_excess(const Usage& usage, const Usage& reserved) const {
    if (usage.input_tokens <= reserved.input_tokens && usage.output_tokens <= reserved.output_tokens) return {};
    return seams_.events.record(event::Warning{fmt::format(
        "the server took {} input and {} output tokens where at most {} and {} were due, so a ceiling may be passed",
        usage.input_tokens, usage.output_tokens, reserved.input_tokens, reserved.output_tokens)});
  }

  /// Gets ready to ask again, or says why that is of no use.
  Result<std::optional<Stop>> recover(const Failure& failure, const ModelInfo& model, const Usage& reserved) {
    const std::string& message = failure.error.message;
    // The user's own rate limit has no turn before the deadline: a spent budget, and no fault of the model's.
    if (failure.error.cause == Cause::timeout) return Stop{StopReason::time, message};
    if (failure.advice == Advice::stop) return Stop{StopReason::model_error, message};
    if (failure.advice == Advice::shrink) {
      if (run_.window.overflowed(run_.conversation, model, reserved.output_tokens)) return std::nullopt;
      return Stop{StopReason::model_error, "the task does not fit the model's window: " + message};
    }
    if (failure.wait >= deadline_.remaining())
      return Stop{StopReason::model_error,
                  fmt::format("{}; there is no time to wait {:.1f} s and ask again", message, failure.wait.count())};
    SMITH_TRY(deadline_.sleep(failure.wait));
    return std::nullopt;
  }

  RunState& run_;
  const Seams& seams_;
  const Deadline& deadline_;
};

}  // namespace

Result<Decision> ask(RunState& run, const Seams& seams, const Deadline& deadline) {
  return Asker(run, seams, deadline).ask();
}

}  // namespace smith::agent
