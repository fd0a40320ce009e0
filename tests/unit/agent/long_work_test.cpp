#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "agent/fakes.h"
#include "agent/loop/compact.h"

namespace smith::agent {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

/// Each step has 600 bytes of code and 1 kB of output, in a window of 3,000 tokens.
struct LongRun : fakes::World {
  explicit LongRun(Actions actions = Actions::text, int64_t steps = 30) {
    limits = {.steps = steps, .input_tokens = 1'000'000, .output_tokens = 100'000, .seconds = 1e6};
    model.context_window = 3'000;
    model.actions = actions;
    server = [this](const Request& request) { return request.forbids_calls ? summarise(request) : work(request); };
  }

  [[nodiscard]] RequestResult work(const Request& request) const {
    std::string code = state.next_step == limits.steps ? "answer 9" : "big 1 #";
    for (int64_t word = 1; code.size() < 600; ++word) code += fmt::format(" {:x}", word * word * state.next_step);
    if (model.actions == Actions::text) return say(request, fakes::block(code));
    const Json signature = {{"anthropic", {{"signature", state.next_step}}}};
    return {Reply{{item::Reasoning{"Hm.", signature}, item::ToolCall{"python", to_text({{"code", code}}), "id"}}},
            {.input_tokens = input_of(request.messages), .output_tokens = 160}};
  }

  Result<std::vector<std::string>> variable_names(const Deadline& /*deadline*/) override {
    return std::vector<std::string>{"rows", std::string(500, 'x'), "total"};
  }

  [[nodiscard]] std::string opening() const { return sent.back().messages.at(1).text(); }

  std::function<RequestResult(const Request&)> summarise = [this](const Request& request) {
    return say(request, fmt::format("Notes at step {}.", state.next_step));
  };
};

bool changes_history(const Event& event) {
  return std::holds_alternative<event::HistoryShrunk>(event) || std::holds_alternative<event::HistorySummarised>(event);
}

std::string whole_text_of(const fakes::World::Sent& sent) {
  std::string text = std::to_string(sent.cap);
  for (const Message& message : sent.messages)
    text += "|" + message.content() + to_text(write_reply_items(message.items));
  return text;
}

TEST(LongWork, BlanksFirstAndThenKeepsOneSummaryWithTheVariablesNames) {
  LongRun run;
  ASSERT_TRUE(run.solve().solved());
  const auto summaries = run.all<event::HistorySummarised>();
  ASSERT_GE(summaries.size(), 2U);
  EXPECT_GT(std::get<event::HistoryShrunk>(*std::ranges::find_if(run.events, changes_history)).blanked_steps, 0);
  EXPECT_THAT(run.opening(), AllOf(HasSubstr(summaries.back().summary), Not(HasSubstr(summaries.front().summary)),
                                   HasSubstr("still defined: rows, total")));
  for (const fakes::World::Sent& each : run.sent) EXPECT_LE(run.input_of(each.messages) + each.cap, 3'000);
}

TEST(LongWork, ResumedItSendsTheSameRequests) {
  for (const Actions actions : {Actions::text, Actions::native}) {
    LongRun whole(actions, 18);
    ASSERT_TRUE(whole.solve().solved());
    ASSERT_FALSE(whole.all<event::HistorySummarised>().empty());
    size_t answered = 0;
    for (size_t kept = 1; kept < whole.events.size(); ++kept) {
      const Event& last = whole.events[kept - 1];
      if (std::holds_alternative<event::RequestSent>(last)) {
        ++answered;
        continue;
      }
      if (!changes_history(last) && kept % 13 != 0) continue;
      LongRun rest(actions, 18);
      ASSERT_TRUE(rest.solve(std::span(whole.events).first(kept)).solved());
      ASSERT_EQ(answered + rest.sent.size(), whole.sent.size()) << kept;
      for (size_t at = 0; at < rest.sent.size(); ++at)
        ASSERT_EQ(whole_text_of(rest.sent[at]), whole_text_of(whole.sent[answered + at])) << kept;
    }
  }
}

TEST(LongWork, GoesOnWithoutASummaryIfTheModelGivesNone) {
  const std::vector<RequestResult> responses{fakes::failed(Advice::stop),
                                             fakes::failed(Advice::retry),
                                             fakes::failed(Advice::correct),
                                             {Reply{}},
                                             {Reply{{item::Text{"Next:\n" + fakes::block("print(1)")}}}},
                                             {Reply{{item::Text{"Let me look."}, item::ToolCall{"python", "{}"}}}}};
  for (const RequestResult& response : responses) {
    LongRun run;
    run.summarise = [&](const Request&) { return response; };
    EXPECT_TRUE(run.solve().solved());
    EXPECT_EQ(run.ran.size(), 30U);
    EXPECT_GT(run.sent.size(), 30U);
    EXPECT_LT(run.sent.size(), 55U);
    EXPECT_EQ(run.opening(), "statement");
  }
}

TEST(LongWork, ASummaryNeverPassesACeiling) {
  int summaries = 0;
  for (int64_t input = 10'000; input < 40'000; input += 1'700) {
    LongRun run;
    run.limits.input_tokens = input;
    run.limits.output_tokens = 7'000 - input / 8;
    run.summarise = [&](const Request& request) {
      ++summaries;
      return RequestResult{Reply{{item::Text{"Notes."}}},
                           {.input_tokens = request.max_input_tokens, .output_tokens = request.max_output_tokens}};
    };
    run.solve();
    EXPECT_LE(run.state.totals.usage().input_tokens, run.limits.input_tokens);
    EXPECT_LE(run.state.totals.usage().output_tokens, run.limits.output_tokens);
  }
  EXPECT_GT(summaries, 3);
}

TEST(LongWork, ASummaryCanBeAskedForBetweenStepsAndKeepsWhatTheUserSaid) {
  LongRun run(Actions::text, 3);
  run.model.context_window.reset();
  run.solve();
  run.limits.steps = 7;
  run.events.insert(run.events.end(), {event::RunResumed{run.limits}, event::UserMessage{"Keep the old names."}});
  run.solve(std::vector(run.events));
  EXPECT_EQ(summarise_history(run.state, {run, run, run, run, run}, {}), true);
  EXPECT_EQ(run.state.conversation.steps(), 2U);
  EXPECT_THAT(run.state.conversation.messages()[1].text(),
              AllOf(HasSubstr("Keep the old names."), HasSubstr("Notes at step 8.")));
  EXPECT_EQ(summarise_history(run.state, {run, run, run, run, run}, {}), false);
}

TEST(LongWork, ATaskOfOneShortAnswerIsNeverSummarised) {
  LongRun run;
  run.problem.tactics.fresh_starts = true;
  run.model.context_window = 900;
  run.solve();
  ASSERT_FALSE(run.all<event::HistoryShrunk>().empty());
  for (const event::HistoryShrunk& each : run.all<event::HistoryShrunk>()) EXPECT_EQ(each.blanked_steps, 0);
  EXPECT_TRUE(run.all<event::HistorySummarised>().empty());
}

}  // namespace
}  // namespace smith::agent
