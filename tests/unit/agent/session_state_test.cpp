#include "agent/state/session_state.h"

#include <gtest/gtest.h>

namespace smith::agent {
namespace {

SessionState state_of(const std::vector<Event>& events) {
  SessionState run;
  for (const Event& event : events) run.apply(event, "now");
  return run;
}

TEST(SessionState, AResumedRunVoidsItsEndingAndGoesOnWithItsStep) {
  const SessionState run = state_of(
      {event::Warning{"lasting"}, event::RequestSent{.step = 1}, event::ReplyReceived{.step = 1},
       event::CodeStarted{.step = 1}, event::ToolCalled{"first"}, event::CodeCut{1, "half"}, event::Warning{"passing"},
       event::RunFinished{.details = {{"warnings", {"passing"}}}}, event::RunResumed{.limits = {.steps = 9}},
       event::Warning{"lasting"}, event::CodeStarted{.step = 1}, event::ToolCalled{"second"}});
  EXPECT_FALSE(run.finished);
  EXPECT_EQ(run.started.limits.steps, 9);
  EXPECT_EQ(run.warnings, std::vector<std::string>{"lasting"});
  ASSERT_EQ(run.steps.size(), 1U);
  ASSERT_EQ(run.steps[0].runs[0].tools.size(), 1U);
  EXPECT_EQ(run.steps[0].runs[0].tools[0].call.name, "second");
  EXPECT_EQ(run.steps[0].output(), "");
  EXPECT_EQ(run.steps[0].changes.size(), 1U);
}

TEST(SessionState, ALoopOfToolCallsIsCountedButNotKept) {
  SessionState run = state_of({event::RequestSent{.step = 1}, event::CodeStarted{.step = 1}});
  for (int call = 0; call < 100; ++call) {
    run.apply(event::ToolCalled{std::to_string(call)}, "");
    run.apply(event::ToolReturned{std::to_string(call)}, "");
  }
  const CodeRun& code = run.steps[0].runs[0];
  EXPECT_EQ(code.tool_calls, 100);
  EXPECT_LT(code.tools.size(), 100U);
  EXPECT_EQ(code.tools.back().result->text, code.tools.back().call.name);
}

}  // namespace
}  // namespace smith::agent
