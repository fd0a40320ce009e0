#include "agent/agent.h"

#include <algorithm>
#include <utility>

#include "agent/budget.h"
#include "agent/context_window.h"
#include "agent/conversation.h"
#include "agent/pacing.h"
#include "agent/reply.h"
#include "agent/runaway.h"
#include "agent/strategy.h"
#include "agent/tuning.h"
#include "base/clip.h"
#include "base/text.h"

namespace smith::agent {
namespace {

Stop out_of_time(const Limits& limits) {
  return {StopReason::time, fmt::format("the time limit of {} s was reached (--max-seconds)", limits.seconds)};
}

std::string paragraphs(std::initializer_list<std::string_view> parts) {
  std::vector<std::string> kept;
  for (const std::string_view part : parts)
    if (!trim(part).empty()) kept.emplace_back(trim_end(part));
  return join(kept, "\n");
}

/// One run of the loop. An `Error` is the sandbox's, the journal's or the deadline's; any other end is a `Stop`.
class Loop {
 public:
  Loop(const Problem& problem, const Limits& limits, const Seams& seams, const Deadline& deadline)
      : problem_(problem), limits_(limits), seams_(seams), deadline_(deadline) {}

  Result<Outcome> run(std::span<const Event> past) {
    Recalled recalled;
    for (const Event& event : past) std::visit([&](const auto& each) { recall(each, recalled); }, event);
    if (recalled.outcome) return *recalled.outcome;
    for (; step_ <= limits_.steps; ++step_) {
      const Decision action = SMITH_TRY(decide(std::exchange(recalled.action, std::nullopt)));
      if (!action) return unsolved(action.error());
      const Seen seen = SMITH_TRY(act(*action));
      weigh(*action, seen);
      const std::string observation = SMITH_TRY(observe(*action, seen));
      if (std::optional<Outcome> outcome = close_step(*action, seen, observation)) return std::move(*outcome);
    }
    return unsolved({StopReason::steps, fmt::format("step {} was the last allowed (--max-steps)", limits_.steps)});
  }

  [[nodiscard]] std::string best_answer() const { return best_ ? best_->answer : ""; }

 private:
  using Decision = tl::expected<Action, Stop>;

  /// What came of an action.
  struct Seen {
    Execution execution{.end = StepEnd::refused};
    std::optional<Verdict> verdict;

    [[nodiscard]] bool accepted() const { return verdict && verdict->accepted; }
    [[nodiscard]] std::string result_of(const Action& action) const {
      const std::string result = paragraphs({execution.output, verdict ? verdict->feedback : ""});
      return result.empty() && !accepted() && !action.code.empty() ? "(no output)" : result;
    }
  };

  struct Exchange {
    Attempt attempt;
    bool ran_away = false;
  };

  /// Where the events of a resumed run have got to.
  struct Recalled {
    event::RequestSent request;
    bool in_flight = false;
    std::optional<Action> action;  ///< Of a step that has its reply, and has not finished.
    Seen seen;
    std::optional<Outcome> outcome;

    [[nodiscard]] ModelInfo model() const { return {request.model, request.api_url}; }
  };

  // Recalling an event changes the loop's state through the same calls as living it did. Decisions are not taken again,
  // since the limits may be others now.

  void recall(const event::RequestSent& sent, Recalled& past) {
    charge_lost_request(past);
    past = {.request = sent, .in_flight = true};
    conversation_.open_reply(sent.opening);
  }
  void recall(const event::ReplyReceived& reply, Recalled& past) {
    past.in_flight = false;
    const Usage usage = charge(past.model(), reply.usage);
    past.action = read({{Reply{reply.text, reply.reasoning, reply.truncated}, usage}, reply.closed});
  }
  void recall(const event::RequestFailed& failed, Recalled& past) {
    past.in_flight = false;
    charge(past.model(), failed.usage);
    if (failed.advice == Advice::correct) past.action = correction(failed.error);
    if (failed.advice == Advice::shrink)
      window_.overflowed(conversation_, past.model(), past.request.reserved.output_tokens);
  }
  static void recall(const event::CodeStarted& started, Recalled& past) {
    past.action = Action{started.thought, started.code, started.repairs};
  }
  static void recall(const event::CodeFinished& ran, Recalled& past) {
    past.seen.execution = {ran.end, ran.output, ran.answer};
  }
  void recall(const event::StepFinished& finished, Recalled& past) {
    const Action action = past.action.value_or(Action{});
    past.seen.verdict = finished.verdict;
    weigh(action, past.seen);
    past = {.outcome = close_step(action, past.seen, finished.observation)};
    ++step_;
  }
  void recall(const event::HistoryShrunk& shrunk, Recalled& /*past*/) { conversation_.shrink_to(shrunk.bytes_after); }
  void recall(const event::FreshAttempt& /*fresh*/, Recalled& /*past*/) { forget_attempt(); }
  /// A run that is taken up after it was reported as stuck gets another step.
  static void recall(const event::RunFinished& /*finished*/, Recalled& past) {
    if (past.outcome && !past.outcome->solved()) past.outcome.reset();
  }
  void recall(const event::RunResumed& resumed, Recalled& past) {
    charge_lost_request(past);
    conversation_.remark(resumed.note);
  }
  static void recall(const auto& /*other*/, Recalled& /*past*/) {}

  void charge_lost_request(Recalled& past) {
    if (std::exchange(past.in_flight, false)) charge(past.model(), past.request.reserved);
  }

  [[nodiscard]] Outcome unsolved(const Stop& stop) const { return {stop.reason, false, best_answer(), stop.message}; }

  [[nodiscard]] std::string why_stuck() const {
    if (replies_without_code_ > strategy_.repeats())
      return fmt::format("the model's last {} replies held no code to run", replies_without_code_);
    return fmt::format("the model repeated itself {} times", strategy_.repeats());
  }

  Result<> start_afresh(std::string reason) {
    forget_attempt();
    SMITH_TRY(seams_.events.record(event::FreshAttempt{strategy_.attempt(), std::move(reason)}));
    seams_.interpreter.reset();
    seams_.verifier.reset();
    return {};
  }

  void forget_attempt() {
    strategy_.begin_fresh_attempt();
    conversation_ = Conversation(problem_);
  }

  Result<Decision> decide(std::optional<Action> recalled) {
    if (recalled) return Decision(std::move(*recalled));
    if (!strategy_.reason_to_restart().empty()) SMITH_TRY(start_afresh(strategy_.reason_to_restart()));
    return ask();
  }

  static Action correction(const std::string& refusal) { return {.notes = {clip(refusal, 600)}}; }

  /// Makes requests until one gives a reply. Each passes through the budget and the journal.
  Result<Decision> ask() {
    while (true) {
      SMITH_TRY(deadline_.check());
      const ModelInfo model = seams_.model.info();
      const tl::expected<Usage, Stop> reserved = SMITH_TRY(reserve(model));
      if (!reserved) return Decision(tl::unexpected(reserved.error()));
      const Exchange exchange = SMITH_TRY(send(model, *reserved));
      if (exchange.attempt.reply) return Decision(read(exchange));

      SMITH_TRY(deadline_.check());
      const Failure& failure = exchange.attempt.reply.error();
      if (failure.advice == Advice::correct) return Decision(correction(failure.error.message));
      if (auto stop = SMITH_TRY(recover(failure, model, *reserved))) return Decision(tl::unexpected(std::move(*stop)));
    }
  }

  Result<tl::expected<Usage, Stop>> reserve(const ModelInfo& model) {
    const int64_t steps_left = limits_.steps - step_ + 1;
    const auto fit = [&](Conversation& conversation) {
      conversation.open_reply(opening_for(model));
      const bool cheap = problem_.fresh_attempts && conversation.steps() == 0;
      const int64_t cap = conversation.opening().empty() ? pacing_.output_cap(budget_.output_left(), steps_left, cheap)
                                                         : Pacing::cap_after_opening(budget_.output_left(), steps_left);
      return window_.fit(conversation, model, budget_, cap, steps_left);
    };
    const auto before = static_cast<int64_t>(conversation_.bytes());
    tl::expected<Usage, Stop> reserved = fit(conversation_);
    if (const auto after = static_cast<int64_t>(conversation_.bytes()); after != before)
      SMITH_TRY(seams_.events.record(event::HistoryShrunk{before, after}));
    if (!reserved && problem_.fresh_attempts) {
      Conversation fresh(problem_);
      reserved = fit(fresh);
      if (reserved) SMITH_TRY(start_afresh("only a short conversation fits the budget"));
      conversation_.open_reply(fresh.opening());
    }
    return reserved;
  }

  [[nodiscard]] std::string opening_for(const ModelInfo& model) const {
    const std::vector<std::string>& openings = problem_.openings;
    return model.takes_openings && !openings.empty() ? openings[static_cast<size_t>(step_ - 1) % openings.size()] : "";
  }

  Result<Exchange> send(const ModelInfo& model, const Usage& reserved) {
    RunawayWatch watch(reserved.output_tokens);
    Request request{.messages = conversation_.messages(),
                    .max_input_tokens = reserved.input_tokens,
                    .max_output_tokens = reserved.output_tokens,
                    .temperature = strategy_.temperature(),
                    .deadline = deadline_};
    const std::string& opening = conversation_.opening();
    if (stops_at_fence()) request.stops = tuning::kClosingFence;
    if (!opening.empty()) request.stops = tuning::kEndsOfFunction;
    std::string arrived;
    request.on_text = [&](std::string_view text) {
      if (arrived.empty() && !opening.empty()) seams_.events.stream(arrived = opening);
      arrived += text;
      seams_.events.stream(text);
      watch.append(text);
      return !watch.ran_away();
    };
    SMITH_TRY(seams_.events.record(
        event::RequestSent{step_, model.name, model.api_url, request.temperature, reserved, opening}));
    const Clock::time_point start = deadline_.now();
    Attempt attempt = seams_.model.complete(request);
    const double seconds = Seconds(deadline_.now() - start).count();
    const Usage usage = charge(model, attempt.usage);

    if (auto& reply = attempt.reply) {
      reply->text.insert(0, opening);
      SMITH_TRY(seams_.events.record(event::ReplyReceived{step_, reply->text, reply->reasoning, reply->truncated,
                                                          watch.ran_away(), usage, seconds}));
    } else {
      const Failure& failure = reply.error();
      SMITH_TRY(seams_.events.record(event::RequestFailed{step_, failure.error.message, failure.advice,
                                                          failure.wait.count(), usage, seconds, std::move(arrived)}));
    }
    if (usage.input_tokens > reserved.input_tokens || usage.output_tokens > reserved.output_tokens)
      SMITH_TRY(seams_.events.record(event::Warning{fmt::format(
          "the server took {} input and {} output tokens where at most {} and {} were due, so a ceiling may be passed",
          usage.input_tokens, usage.output_tokens, reserved.input_tokens, reserved.output_tokens)}));
    return Exchange{std::move(attempt), watch.ran_away()};
  }

  Usage charge(const ModelInfo& model, const Usage& reported) {
    const Usage usage = budget_.settle(reported, model.price);
    window_.learn(conversation_, model, usage);
    return usage;
  }

  /// Work on a repository quotes code before acting on it, so only a task of one short answer may stop at a fence.
  [[nodiscard]] bool stops_at_fence() const {
    return !conversation_.opening().empty() || (problem_.fresh_attempts && pacing_.stops_at_fence());
  }

  Action read(const Exchange& exchange) {
    const Reply& reply = *exchange.attempt.reply;
    const Ending whole = stops_at_fence() ? Ending::at_fence : Ending::whole;
    Action action = parse_action(reply.text, reply.truncated || exchange.ran_away ? Ending::cut : whole);
    if (exchange.ran_away) action.notes.emplace_back("It had begun to repeat itself, and was stopped.");
    if (action.code.empty()) action.thought = std::string(first_bytes(action.thought, tuning::kOldObservationBytes));
    pacing_.note(reply, exchange.attempt.usage, action, exchange.ran_away);
    return action;
  }

  /// Gets ready to ask again, or says why that is of no use.
  Result<std::optional<Stop>> recover(const Failure& failure, const ModelInfo& model, const Usage& reserved) {
    const std::string& message = failure.error.message;
    // The user's own rate limit has no turn before the deadline: a spent budget, and no fault of the model's.
    if (failure.error.cause == Cause::timeout) return Stop{StopReason::time, message};
    if (failure.advice == Advice::stop) return Stop{StopReason::model_error, message};
    if (failure.advice == Advice::shrink) {
      if (window_.overflowed(conversation_, model, reserved.output_tokens)) return std::nullopt;
      return Stop{StopReason::model_error, "the task does not fit the model's window: " + message};
    }
    if (failure.wait >= deadline_.remaining())
      return Stop{StopReason::model_error,
                  fmt::format("{}; there is no time to wait {:.1f} s and ask again", message, failure.wait.count())};
    SMITH_TRY(deadline_.sleep(failure.wait));
    return std::nullopt;
  }

  Result<Seen> act(const Action& action) {
    Seen seen;
    if (action.code.empty()) return seen;
    SMITH_TRY(seams_.events.record(event::CodeStarted{step_, action.thought, action.code, action.notes}));
    const Clock::time_point start = deadline_.now();
    Result<Execution> ran = seams_.interpreter.run(action.code, deadline_);
    if (!ran && !deadline_.check())
      ignore(seams_.events.record(
          event::CodeCut{step_, seams_.interpreter.cut_output(), Seconds(deadline_.now() - start).count()}));
    seen.execution = SMITH_TRY(std::move(ran));
    const auto& [end, output, answer] = seen.execution;
    SMITH_TRY(seams_.events.record(
        event::CodeFinished{step_, end, output, answer, Seconds(deadline_.now() - start).count()}));
    seen.verdict = SMITH_TRY(seams_.verifier.review(action.code, seen.execution, deadline_));
    return seen;
  }

  void weigh(const Action& action, const Seen& seen) {
    if (seen.verdict && !seen.verdict->answer.empty() &&
        (!best_ || seen.verdict->checks_passed >= best_->checks_passed))
      best_ = seen.verdict;
    if (!seen.accepted())
      strategy_.note(action.code, seen.result_of(action), seen.verdict, seen.execution.end != StepEnd::completed,
                     !conversation_.opening().empty());
  }

  /// Words the observation, and records it. It changes no state, as a resumed run takes it from the journal.
  [[nodiscard]] Result<std::string> observe(const Action& action, const Seen& seen) const {
    std::vector<std::string> notes = action.notes;
    if (!seen.accepted() && strategy_.going_in_circles())
      notes.emplace_back("You have done this before, with the same result. Try something different.");
    std::string observation = paragraphs({seen.result_of(action), join(notes, "\n")});
    if (!seen.accepted() && is_tight(observation.size())) {
      notes.push_back(what_is_left());
      observation = paragraphs({observation, notes.back()});
    }
    SMITH_TRY(seams_.events.record(event::StepFinished{step_, seen.verdict, std::move(notes), observation}));
    return observation;
  }

  /// Gives the run's outcome, if this step ends it.
  std::optional<Outcome> close_step(const Action& action, const Seen& seen, const std::string& observation) {
    conversation_.append(action.canonical(), "Observation:\n" + observation);
    if (seen.verdict && seen.verdict->accepted)
      return Outcome{StopReason::solved, seen.verdict->verified, seen.verdict->answer};
    replies_without_code_ = action.code.empty() ? replies_without_code_ + 1 : 0;
    if (strategy_.stuck()) return unsolved({StopReason::stuck, why_stuck()});
    return std::nullopt;
  }

  /// Whether the model should be told to wind up, in an observation of so many bytes.
  [[nodiscard]] bool is_tight(size_t bytes) const {
    const bool spent = step_ == limits_.steps || budget_.input_left() <= 0 || budget_.output_left() <= 0;
    if (spent || !strategy_.reason_to_restart().empty()) return false;  // Nobody would read it.
    const ModelInfo model = seams_.model.info();
    const int64_t ahead =
        (window_.measure(conversation_, model).estimate + static_cast<int64_t>(bytes / 4)) * tuning::kTightRequests;
    const auto low = [](auto left, auto limit) {
      return static_cast<double>(left) <= static_cast<double>(limit) * tuning::kTightShare;
    };
    return step_ + 1 == limits_.steps || low(limits_.steps - step_, limits_.steps) || ahead > budget_.input_left() ||
           low(budget_.output_left(), limits_.output_tokens) || low(deadline_.remaining().count(), limits_.seconds) ||
           (limits_.cost_usd && low(budget_.cost_left(), *limits_.cost_usd));
  }

  [[nodiscard]] std::string what_is_left() const {
    const int64_t steps = limits_.steps - step_;
    return fmt::format("Left: {} step{}, {} input and {} output tokens, {}{:.0f} s. Finish soon.", steps,
                       steps == 1 ? "" : "s", budget_.input_left(), budget_.output_left(),
                       limits_.cost_usd ? fmt::format("${:.4f}, ", budget_.cost_left()) : "",
                       std::min(deadline_.remaining().count(), limits_.seconds));
  }

  const Problem& problem_;
  const Limits& limits_;
  const Seams& seams_;
  const Deadline& deadline_;
  Budget budget_{limits_};
  Conversation conversation_{problem_};
  Strategy strategy_{problem_.fresh_attempts};
  ContextWindow window_;
  Pacing pacing_;
  std::optional<Verdict> best_;
  int64_t step_ = 1;
  int replies_without_code_ = 0;  ///< In a row.
};

}  // namespace

Outcome solve(const Problem& problem, const Limits& limits, const Seams& seams, const Deadline& deadline,
              std::span<const Event> past) {
  Loop loop(problem, limits, seams, deadline);
  Result<Outcome> outcome = loop.run(past);
  if (outcome) return std::move(*outcome);
  Outcome ended = outcome_of(outcome.error(), limits, deadline);
  ended.solution = loop.best_answer();
  return ended;
}

Outcome outcome_of(const Error& error, const Limits& limits, const Deadline& deadline) {
  if (deadline.cancelled()) return {.stop_reason = StopReason::interrupted, .error = "interrupted"};
  // A timeout while there is time left is a part's own, such as a sandbox that never started.
  if (error.cause != Cause::timeout || deadline.check())
    return {.stop_reason = StopReason::sandbox_error, .error = error.message};
  const Stop stop = out_of_time(limits);
  return {.stop_reason = stop.reason, .error = stop.message};
}

}  // namespace smith::agent
