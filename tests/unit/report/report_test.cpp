#include "report/report.h"

#include <gtest/gtest.h>

namespace smith::report {
namespace {

Json report_of(const std::vector<Event>& events, size_t step_text_bytes = 1'000'000) {
  agent::SessionState state;
  for (const Event& event : events) state.apply(event, "now");
  return report_json(state, step_text_bytes);
}

const event::RequestSent kFirstRequest{1, "m", "http://m", 0, {500, 100, 0, 0.5, true}};

TEST(Report, AStepSumsItsRetries) {
  const Json report =
      report_of({kFirstRequest, event::RequestFailed{.step = 1, .usage = {10, 1, 0, 0.25}, .seconds = 1}, kFirstRequest,
                 event::ReplyReceived{1, "reply", "", false, false, {20, 2, 0, 0.5}, 2},
                 event::CodeStarted{1, "", "code"}, event::StepFinished{.observation = "seen"}});
  ASSERT_EQ(report["steps"].size(), 1U);
  const Json& step = report["steps"][0];
  EXPECT_EQ(step["retries"], 1);
  EXPECT_EQ(step["input_tokens"], 30);
  EXPECT_EQ(step["request_time_ms"], 3'000);
  EXPECT_EQ(step["llm_output"], "reply");
  EXPECT_EQ(step["sandbox_input"], "code");
  EXPECT_EQ(step["sandbox_output"], "seen");
  EXPECT_EQ(report["cost_usd"], 0.75);
  EXPECT_EQ(report["usage_estimated"], false);
}

TEST(Report, ARequestWithNoAnswerIsChargedItsReservation) {
  const Json report = report_of({kFirstRequest});
  EXPECT_EQ(report["total_input_tokens"], 500);
  EXPECT_EQ(report["usage_estimated"], true);
  EXPECT_EQ(report["stop_reason"], "interrupted");
}

TEST(Report, OneUnknownCostMakesTheTotalUnknown) {
  EXPECT_TRUE(report_of({kFirstRequest, event::ReplyReceived{.usage = {1, 1, 0, 0.5}}, kFirstRequest,
                         event::ReplyReceived{.usage = {1, 1}}})["cost_usd"]
                  .is_null());
}

TEST(Report, ATaskAddsMembersButReplacesNone) {
  const Json report = report_of({event::RunFinished{{StopReason::steps}, 1, {{"check", "make"}, {"success", true}}}});
  EXPECT_EQ(report["check"], "make");
  EXPECT_EQ(report["success"], false);
}

TEST(Report, CanBeMadeBrief) {
  EXPECT_LT(to_text(report_of({kFirstRequest, event::ReplyReceived{1, std::string(9'000, 'x')}}, 100)).size(), 2'000U);
}

}  // namespace
}  // namespace smith::report
