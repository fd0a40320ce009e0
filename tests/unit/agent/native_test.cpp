// The loop with native actions.

#include <random>

#include <gmock/gmock.h>

#include "fakes.h"

namespace smith::agent {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Item native_call(const std::string& code, const std::string& id = "") {
  return item::ToolCall{"python", to_text({{"code", code}}), id};
}

struct NativeWorld : fakes::World {
  /// Each step gets the reply at its position, and then the last one again and again.
  explicit NativeWorld(std::vector<Reply> replies) {
    model.actions = Actions::native;
    limits = {.steps = 6, .input_tokens = 1'000'000, .output_tokens = 100'000, .seconds = 1e6};
    server = [this, replies = std::move(replies)](const Request& request) {
      const Reply& reply = replies[std::min(static_cast<size_t>(state.next_step), replies.size()) - 1];
      return RequestResult{reply, {.input_tokens = input_of(request.messages), .output_tokens = 50}};
    };
  }

  /// The results in the conversation's last message.
  [[nodiscard]] std::vector<std::string> results() const {
    std::vector<std::string> texts;
    for (const auto& each : items_of<item::ToolResult>(state.conversation.messages().back().items))
      texts.push_back(each.text);
    return texts;
  }
};

std::vector<std::string> contents_of(std::span<const Message> messages) {
  std::vector<std::string> contents;
  for (const Message& message : messages) {
    contents.push_back(message.content());
    for (const Item& each : message.items) contents.back() += to_text(opaque_of(each));
  }
  return contents;
}

void expect_each_call_has_its_result(std::span<const Message> messages) {
  std::vector<std::string> awaited;
  for (const Message& message : messages) {
    std::vector<std::string> answered;
    for (const auto& result : items_of<item::ToolResult>(message.items)) answered.push_back(result.call_id);
    ASSERT_EQ(answered, std::exchange(awaited, {}));
    for (const auto& call : items_of<item::ToolCall>(message.items)) {
      ASSERT_TRUE(!call.id.empty() && std::ranges::count(awaited, call.id) == 0);
      ASSERT_TRUE(parse_json(call.arguments).value().is_object());
      awaited.push_back(call.id);
    }
  }
  EXPECT_TRUE(awaited.empty());
}

TEST(NativeActions, EachCallGetsItsOwnResult) {
  NativeWorld world(
      {{{native_call("one", "a"), item::ToolCall{"python", "{\"code\": ", "a"}, native_call("answer 3"),
         item::ToolCall{"read_file", R"({"path": "x"})"}, native_call("answer 9"), native_call("late")}}});
  EXPECT_EQ(world.solve().solution, "answer 9");
  EXPECT_THAT(world.results(),
              ElementsAre("one", HasSubstr("not a JSON object"), "answer 3\nwrong", "print(read_file(path=\"x\"))",
                          HasSubstr("answer 9"), HasSubstr("an earlier one ended the work")));
  expect_each_call_has_its_result(world.state.conversation.messages());
}

TEST(NativeActions, TheLastCallOfAReplyThatWasCutDoesNotRun) {
  NativeWorld world({{{native_call("one"), native_call("two")}, true}});
  world.limits.steps = 1;
  world.solve();
  EXPECT_THAT(world.ran, ElementsAre("one"));
  EXPECT_THAT(world.results(), ElementsAre("one", HasSubstr("cut off")));
}

TEST(NativeActions, OnlyAWholeReplyWithNoCallIsTheAnswer) {
  const std::string answer = "Like this:\n" + fakes::block("f(1)");
  NativeWorld world({{{item::Text{"It is"}}, true},
                     {{item::Reasoning{"Hm."}}},
                     {{item::Text{R"(<tool_call>{"name": "python", "arguments": {"code": "g"}}</tool_call>)"}}},
                     {{item::Text{answer}}}});
  EXPECT_EQ(world.solve().solution, answer);
  EXPECT_THAT(world.ran, ElementsAre("g"));
  EXPECT_THAT(world.all<event::StepFinished>().back().notes, ElementsAre());
  expect_each_call_has_its_result(world.state.conversation.messages());
}

TEST(NativeActions, AStepThatTheUserCutsShortStillAnswersEachCall) {
  NativeWorld world({{{native_call("one"), native_call("crash"), native_call("three")}}});
  EXPECT_EQ(world.solve().stop_reason, StopReason::sandbox_error);
  world.state.apply(event::StepFinished{1, {}, {"Cut short."}});
  EXPECT_THAT(world.results(), ElementsAre("one", "", "This call did not run.\nCut short."));
}

TEST(NativeActions, AModelWithNoToolsGetsTheHistoryAsText) {
  NativeWorld world({{{item::Reasoning{"Hm."}, native_call("one"), native_call("two")}}});
  world.server = [&, native = world.server](const Request& request) {
    if (std::exchange(world.model.actions, Actions::text) == Actions::native) return native(request);
    EXPECT_TRUE(request.tools.empty());
    return world.say(request, fakes::block("answer 9"));
  };
  EXPECT_TRUE(world.solve().solved());
  const std::vector<Message>& messages = world.sent.back().messages;
  EXPECT_THAT(messages[0].text(), HasSubstr("```python"));
  EXPECT_EQ(messages[2].content(), fakes::block("one\n\ntwo"));
  EXPECT_EQ(messages[3].content(), "Observation:\none\ntwo");
}

TEST(NativeActions, AResumeFromAnyEventSendsTheSameRequestsAndRunsNoFinishedCallAgain) {
  std::mt19937 random(1);
  const std::vector<Item> calls{native_call("a", "id"), native_call("big 1"), native_call("answer 2", "id"),
                                item::ToolCall{"python", "["}};
  for (int round = 0; round < 3; ++round) {
    std::vector<Reply> replies(3);
    for (Reply& reply : replies) {
      reply.items = {item::Reasoning{"Hm.", {{"wire", random()}}}};
      for (size_t count = 1 + random() % 3; count > 0; --count) reply.items.push_back(calls[random() % calls.size()]);
    }
    replies.push_back({{native_call("answer 9"), native_call("late")}});
    NativeWorld whole(replies);
    ASSERT_TRUE(whole.solve().solved());
    expect_each_call_has_its_result(whole.state.conversation.messages());
    size_t finished_code = 0;
    for (size_t count = 1; count < whole.events.size(); ++count) {
      if (count > 1 && std::holds_alternative<event::CallFinished>(whole.events[count - 1]))
        finished_code += std::holds_alternative<event::CodeFinished>(whole.events[count - 2]) ? 1 : 0;
      NativeWorld resumed(replies);
      ASSERT_TRUE(resumed.solve(std::span(whole.events).first(count)).solved());
      ASSERT_EQ(contents_of(resumed.state.conversation.messages()), contents_of(whole.state.conversation.messages()));
      ASSERT_EQ(resumed.ran.size(), whole.ran.size() - finished_code);
    }
  }
}

}  // namespace
}  // namespace smith::agent
