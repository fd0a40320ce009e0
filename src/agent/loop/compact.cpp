#include "agent/loop/compact.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "agent/formats/reply.h"
#include "agent/loop/request.h"
#include "agent/tactics/tuning.h"
#include "base/clip.h"
#include "base/text.h"
#include "embedded/prompts/compact_request.txt.h"
#include "embedded/prompts/summary_request.txt.h"
#include "embedded/prompts/switch_to_text.txt.h"

namespace smith::agent {
namespace {

constexpr size_t kLongestVariableName = 80;

Result<> blank_outputs(const SessionState& state, const Seams& seams, size_t steps) {
  Conversation blanked = state.conversation;
  if (!blanked.blank_outputs(steps)) return {};
  return seams.events.record(event::HistoryShrunk{static_cast<int64_t>(state.conversation.bytes()),
                                                  static_cast<int64_t>(blanked.bytes()), static_cast<int64_t>(steps)});
}

/// The newest are kept if there are too many. If the interpreter cannot say, the summary is still of use.
std::vector<std::string> variables_to_name(const Seams& seams, const Deadline& deadline, size_t max_bytes) {
  const std::vector<std::string> all = seams.interpreter.variable_names(deadline).value_or(std::vector<std::string>());
  std::vector<std::string> names;
  size_t bytes = 0;
  for (auto name = all.rbegin(); name != all.rend() && bytes < max_bytes; ++name) {
    if (name->size() > kLongestVariableName) continue;
    bytes += names.emplace_back(printable(*name)).size() + 2;
  }
  std::ranges::reverse(names);
  return names;
}

/// Empty if the model went on with its work instead, or if the reply is of no use.
std::string summary_in(const Reply& reply, bool ran_away) {
  const std::string text = joined_text<item::Text>(reply.items);
  // Where the server's template opens the reasoning, only its end is marked.
  constexpr std::string_view kEndOfReasoning = "</think>";
  const size_t end = text.find(kEndOfReasoning);
  const std::string summary(trim(end == std::string::npos ? text : text.substr(end + kEndOfReasoning.size())));
  const size_t code_bytes = contains(summary, "```") ? parse_action(summary, Ending::whole).code.size() : 0;
  const bool is_slight = summary.size() < code_bytes + tuning::kShortestSummaryBytes;
  const bool acts = !items_of<item::ToolCall>(reply.items).empty();
  return ran_away || acts || (is_slight && (code_bytes > 0 || reply.truncated)) ? "" : summary;
}

class Summariser {
 public:
  Summariser(const SessionState& state, const Seams& seams, const Deadline& deadline)
      : state_(state),
        seams_(seams),
        deadline_(deadline),
        model_(seams.model.info()),
        cap_(state.pacing.output_cap(state.budget().output_left(), state.steps_left(), false)),
        plan_(state.window.plan(state.conversation, model_, cap_)) {}

  Result<bool> summarise() {
    if (plan_.old_steps == 0) return false;
    Conversation conversation = asking_with(embedded::summary_request);
    // The model should see the outputs that it sums up. They are left out only if its reply would have no room.
    std::optional<Usage> reserved = reserve(conversation, state_.pacing.reasons() ? tuning::kReasoningInSummary : 0);
    if (!reserved) {
      conversation.blank_outputs(plan_.old_steps);
      reserved = reserve(conversation, 0);
    }
    if (!reserved) return false;
    if (const std::optional<Failure> failure = SMITH_TRY(send(conversation, *reserved))) {
      SMITH_TRY(deadline_.check());
      // If asking again is of no use, the step's own request finds that out.
      SMITH_TRY(wait_to_retry(*failure, deadline_));
    }
    return true;
  }

  /// Makes one request. It gives no `Stop` if asking again may help.
  Result<std::optional<Stop>> summarise_all() {
    plan_.old_steps = state_.conversation.steps();
    plan_.summary_tokens = std::max(plan_.summary_tokens, tuning::kShortestSummaryOfAll);
    Conversation conversation = asking_with(embedded::compact_request);
    const tl::expected<Usage, Stop> reserved = state_.window.fit_window(
        conversation, model_, state_.budget(), cap_, [](const Conversation&) { return std::nullopt; });
    if (!reserved) return std::optional(reserved.error());
    const std::optional<Failure> failure = SMITH_TRY(send(conversation, *reserved));
    if (!failure) return std::nullopt;
    SMITH_TRY(deadline_.check());
    if (failure->advice != Advice::retry) return Stop{StopReason::model_error, failure->error.message};
    return wait_to_retry(*failure, deadline_);
  }

 private:
  [[nodiscard]] Conversation asking_with(std::string_view prompt) const {
    Conversation conversation = state_.conversation;
    conversation.set_prefill("");
    // A word is about two tokens in a text full of names and paths.
    conversation.add_user_message(replace_all(trim(prompt), "{words}", std::to_string(plan_.summary_tokens / 2)));
    return conversation;
  }

  [[nodiscard]] std::optional<Usage> reserve(const Conversation& conversation, int64_t reasoning_tokens) const {
    const Size size = state_.window.measure(conversation, model_);
    const tl::expected<Usage, Stop> reserved = state_.window.reserve(size, model_, state_.budget(), cap_);
    if (!reserved || reserved->output_tokens < plan_.summary_tokens + reasoning_tokens) return std::nullopt;
    return *reserved;
  }

  Result<std::optional<Failure>> send(const Conversation& conversation, const Usage& reserved) {
    const auto bytes = static_cast<size_t>(plan_.summary_tokens) * tuning::kSummaryBytesPerToken;
    const std::vector<std::string> variables = variables_to_name(seams_, deadline_, bytes / 4);
    SMITH_TRY(deadline_.check());
    Request request = request_for(conversation, seams_, deadline_);
    request.temperature = tuning::kFirstTemperature;
    request.forbids_calls = true;
    const event::RequestSent sent{.step = state_.next_step,
                                  .model = model_.name,
                                  .api_url = model_.api_url,
                                  .temperature = request.temperature,
                                  .reserved = reserved,
                                  .dropped = model_.dropped,
                                  .for_summary = true};
    return send_request(
        sent, std::move(request), model_, seams_, [&](const event::ReplyReceived& received, const Reply& reply) {
          const std::string summary = clip(summary_in(reply, received.closed), bytes);
          return event::HistorySummarised{sent.step,      summary,
                                          variables,      summary.empty() ? 0 : static_cast<int64_t>(plan_.old_steps),
                                          received.usage, received.seconds};
        });
  }

  const SessionState& state_;
  const Seams& seams_;
  const Deadline& deadline_;
  ModelInfo model_;
  int64_t cap_;
  ContextPlan plan_;
};

}  // namespace

Result<bool> make_room(const SessionState& state, const Seams& seams, const ModelInfo& model, int64_t wanted_output,
                       const Deadline& deadline) {
  if (!state.window.is_full(state.conversation, model, wanted_output)) return false;
  const ContextPlan plan = state.window.plan(state.conversation, model, wanted_output);
  // Near the end of a budget, what is left is better spent on steps.
  const int64_t size = state.window.measure(state.conversation, model).estimate;
  const bool goes_on = state.started.is_conversation || (state.steps_left() >= tuning::kTightRequests &&
                                                         size * tuning::kTightRequests <= state.budget().input_left());
  if (plan.needs_summary && goes_on && state.summary_tries < tuning::kSummaryTries) {
    if (SMITH_TRY(summarise_history(state, seams, deadline))) return true;
  }
  SMITH_TRY(blank_outputs(state, seams, plan.old_steps));
  return false;
}

Result<bool> summarise_history(const SessionState& state, const Seams& seams, const Deadline& deadline) {
  return Summariser(state, seams, deadline).summarise();
}

Result<std::optional<Stop>> summarise_all(const SessionState& state, const Seams& seams, const Deadline& deadline) {
  do {
    SMITH_TRY(suit_actions_to(seams.model.info(), state, seams.events));
    if (std::optional<Stop> stop = SMITH_TRY(Summariser(state, seams, deadline).summarise_all())) return stop;
  } while (state.steps.back().requests.back().failure);
  if (state.conversation.steps() == 0) return std::nullopt;
  return Stop{StopReason::model_error, "the model gave no summary"};
}

Result<> suit_actions_to(const ModelInfo& model, const SessionState& state, EventSink& events) {
  if (model.actions != Actions::text || state.conversation.actions() != Actions::native) return {};
  const char* ending =
      state.started.is_conversation ? "A reply with no code ends your turn." : "Finish with final_answer.";
  return events.record(event::SwitchedToText{fmt::format("{} {}", trim(embedded::switch_to_text), ending)});
}

}  // namespace smith::agent
