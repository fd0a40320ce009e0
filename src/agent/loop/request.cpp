#include "agent/loop/request.h"

#include <string>
#include <utility>

#include "agent/formats/tool_call.h"
#include "agent/tactics/runaway.h"

namespace smith::agent {
namespace {

Result<> warn_of_excess(const Usage& usage, const Usage& reserved, EventSink& events) {
  if (usage.input_tokens <= reserved.input_tokens && usage.output_tokens <= reserved.output_tokens) return {};
  return events.record(event::Warning{fmt::format(
      "the server took {} input and {} output tokens where at most {} and {} were due, so a ceiling may be passed",
      usage.input_tokens, usage.output_tokens, reserved.input_tokens, reserved.output_tokens)});
}

}  // namespace

Request request_for(const Conversation& conversation, const Seams& seams, const Deadline& deadline) {
  return {.messages = conversation.messages(),
          .deadline = deadline,
          .tools = conversation.tools(),
          .images = &seams.images};
}

Result<std::optional<Failure>> send_request(const event::RequestSent& sent, Request request, const ModelInfo& model,
                                            const Seams& seams, const ReplyRecorder& recorder) {
  SMITH_TRY(seams.events.record(sent));
  RunawayWatch watch(sent.reserved.output_tokens);
  std::string arrived;
  const Deadline& deadline = request.deadline;
  const Clock::time_point start = deadline.now();
  Clock::time_point last_heard = start;
  request.max_input_tokens = sent.reserved.input_tokens;
  request.max_output_tokens = sent.reserved.output_tokens;
  request.on_output = [&](std::string_view reasoning) {
    last_heard = deadline.now();
    if (!reasoning.empty()) seams.events.stream_reasoning(reasoning);
  };
  request.on_text = [&](std::string_view text) {
    if (arrived.empty() && !sent.prefill.empty()) seams.events.stream(arrived = sent.prefill);
    arrived += text;
    seams.events.stream(text);
    watch.append(text);
    return !watch.ran_away();
  };
  const auto [reply, reported] = seams.model.complete(request);
  const Clock::time_point end = deadline.now();
  const double seconds = Seconds(end - start).count();
  const Usage usage = with_cost(reported, model.price);

  if (reply) {
    const event::ReplyReceived received{sent.step,
                                        sent.prefill + text_with_tool_calls(reply->items),
                                        joined_text<item::Reasoning>(reply->items),
                                        reply->truncated,
                                        watch.ran_away(),
                                        usage,
                                        seconds,
                                        request.tools.empty() ? Json() : write_reply_items(reply->items)};
    SMITH_TRY(seams.events.record(recorder ? recorder(received, *reply) : received));
  } else {
    const Failure& failure = reply.error();
    SMITH_TRY(seams.events.record(event::RequestFailed{sent.step, failure.error.message, failure.advice,
                                                       failure.wait.count(), usage, seconds, std::move(arrived),
                                                       Seconds(end - last_heard).count()}));
  }
  SMITH_TRY(warn_of_excess(usage, sent.reserved, seams.events));
  return reply ? std::nullopt : std::optional(reply.error());
}

Result<std::optional<Stop>> wait_to_retry(const Failure& failure, const Deadline& deadline) {
  const std::string& message = failure.error.message;
  // The user's own rate limit has no turn before the deadline: a spent budget, and no fault of the model's.
  if (failure.error.cause == Cause::timeout) return Stop{StopReason::time, message};
  if (failure.advice == Advice::stop) return Stop{StopReason::model_error, message};
  if (failure.wait >= deadline.remaining())
    return Stop{StopReason::model_error,
                fmt::format("{}; there is no time to wait {:.1f} s and ask again", message, failure.wait.count())};
  SMITH_TRY(deadline.sleep(failure.wait));
  return std::nullopt;
}

}  // namespace smith::agent
