#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "agent/fakes.h"
#include "agent/loop/step.h"

namespace smith::agent {
namespace {

using fakes::block;
using fakes::failed;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class Loop : public ::testing::Test, public fakes::World {
 protected:
  [[nodiscard]] std::vector<size_t> message_counts() const {
    std::vector<size_t> counts;
    for (const Sent& each : sent) counts.push_back(each.messages.size());
    return counts;
  }
  [[nodiscard]] std::string heard(size_t request) const { return sent.at(request).messages.back().text(); }

  /// Each step prints 4 kB, and the last one answers. The server refuses more than `window` tokens.
  Outcome long_task(int64_t steps, int64_t window) {
    limits.steps = steps;
    server = [&](const Request& request) {
      if (input_of(request.messages) > window) return failed(Advice::shrink);
      return say(request, block(std::ssize(ran) + 1 == steps ? "answer 9" : fmt::format("big 4 #{}", ran.size())));
    };
    return solve();
  }
};

TEST_F(Loop, FeedsBackOutputVerdictsAndRepairsUntilAnAnswerIsAccepted) {
  const Outcome outcome = play({"```python\nlook", block("answer 1"), "Hm.", block("answer 9")});
  EXPECT_TRUE(outcome.solved() && outcome.verified);
  EXPECT_EQ(outcome.solution, "answer 9");
  EXPECT_EQ(heard(1), "Observation:\nlook\nYour code block was not closed. It ran.");
  EXPECT_THAT(heard(2), HasSubstr("wrong"));
  EXPECT_THAT(heard(3), HasSubstr("No code was found"));
  EXPECT_EQ(sent[3].messages[2].text(), block("look"));
}

TEST_F(Loop, KeepsTheBestCandidateAndWarnsBeforeTheLastStep) {
  limits.steps = 3;
  const Outcome outcome = play({block("answer 1"), block("answer 2"), block("answer 0")});
  EXPECT_EQ(outcome.stop_reason, StopReason::steps);
  EXPECT_EQ(outcome.solution, "answer 2");
  EXPECT_FALSE(outcome.verified);
  EXPECT_THAT(heard(1), Not(HasSubstr("Left")));
  EXPECT_THAT(heard(2), HasSubstr("Left: 1 step,"));
}

TEST_F(Loop, BeginsEachReplyWithTheNextOpeningAndCountsIt) {
  model.takes_prefill = true;
  problem.tactics.prefills = {"```python\nanswer ", "```python\n" + std::string(400, 'x')};
  const Outcome outcome = play({"1", "y", "9"});
  EXPECT_EQ(outcome.solution, "answer 9");
  EXPECT_THAT(ran, ElementsAre("answer 1", std::string(400, 'x') + "y", "answer 9"));
  EXPECT_THAT(message_counts(), ElementsAre(3, 5, 7));
  EXPECT_EQ(sent[1].messages[2].text(), block("answer 1"));
  EXPECT_EQ(sent[0].stop, "\n```");
  size_t request = 0;
  for (const Event& event : events) {
    const auto* each = std::get_if<event::RequestSent>(&event);
    if (each == nullptr) continue;
    EXPECT_EQ(each->prefill, heard(request));
    EXPECT_GE(each->reserved.input_tokens, input_of(sent[request++].messages));
  }
}

TEST_F(Loop, StartsAfreshRatherThanRepairAPrefilledAnswer) {
  model.takes_prefill = true;
  problem.tactics.prefills = {"```python\nanswer "};
  problem.tactics.fresh_starts = true;
  EXPECT_TRUE(play({"0", "1", "9"}).solved());
  EXPECT_THAT(message_counts(), ElementsAre(3, 3, 3));
}

TEST_F(Loop, SendsNoOpeningToAModelThatTakesNone) {
  problem.tactics.prefills = {"```python\nanswer "};
  EXPECT_TRUE(play({block("answer 9")}).solved());
  EXPECT_EQ(heard(0), "statement");
}

TEST_F(Loop, SendsNothingThatCostsMoreThanIsLeft) {
  model.price = Price{1e-3, 1e-3};
  limits.cost_usd = 0.01;
  EXPECT_EQ(play({block("answer 9")}).stop_reason, StopReason::cost);
  model.price.reset();
  EXPECT_THAT(*play({block("answer 9")}).error, HasSubstr("no known price"));
  EXPECT_TRUE(sent.empty());
}

TEST_F(Loop, UsesNearlyAllOfTheInputBudget) {
  problem = {std::string(600, 's'), std::string(400, 't'), {true}};
  limits.steps = 100;
  server = [&](const Request& request) { return say(request, block(fmt::format("answer 0 {}", sent.size()))); };
  EXPECT_EQ(solve().stop_reason, StopReason::input_tokens);
  int64_t spent = 0;
  for (const Sent& each : sent) spent += input_of(each.messages);
  EXPECT_GT(spent, 5'700);
  EXPECT_LE(spent, 6'000);
}

TEST_F(Loop, NoticesRepeatsRaisesTheTemperatureAndStops) {
  EXPECT_EQ(play({block("same")}).stop_reason, StopReason::stuck);
  ASSERT_EQ(sent.size(), 4U);
  EXPECT_THAT(heard(2), HasSubstr("done this before"));
  EXPECT_GT(sent[2].temperature, sent[1].temperature);
}

TEST_F(Loop, SaysThatAModelIsStuckForWantOfCode) {
  const Outcome outcome = play({"One.", "Two.", "Three.", "Four."});
  EXPECT_EQ(outcome.stop_reason, StopReason::stuck);
  EXPECT_EQ(outcome.error, "the model's last 4 replies held no code to run");
}

TEST_F(Loop, SaysWhyAnUnspentOutputBudgetIsTooSmall) {
  limits.output_tokens = 10;
  EXPECT_THAT(*play({block("answer 9")}).error, HasSubstr("needs room for 16"));
}

TEST_F(Loop, TestingAfterEachEditIsNoRepeat) {
  EXPECT_TRUE(play({block("a"), block("test"), block("b"), block("test"), block("c"), block("test"), block("answer 9")})
                  .solved());
  for (const auto& step : all<event::StepFinished>()) EXPECT_TRUE(step.notes.empty());
}

TEST_F(Loop, RepairsWhileThatMakesProgress) {
  problem.tactics.fresh_starts = true;
  EXPECT_TRUE(play({block("answer 0"), block("answer 1"), block("answer 2"), block("answer 9")}).solved());
  EXPECT_THAT(message_counts(), ElementsAre(2, 4, 6, 8));
  EXPECT_EQ(resets, 0);
}

TEST_F(Loop, ARepairThatChangesNothingEndsAllRepairs) {
  problem.tactics.fresh_starts = true;
  EXPECT_TRUE(play({block("answer 1 x"), block("answer 1  x"), block("answer 0"), "Hm.", block("answer 9")}).solved());
  EXPECT_THAT(message_counts(), ElementsAre(2, 4, 2, 2, 2));
  EXPECT_EQ(sent[1].temperature, 0);
  EXPECT_EQ(sent[2].temperature, 0.8);
  EXPECT_EQ(resets, 6);  // The interpreter's and the verifier's.
  EXPECT_EQ(all<event::FreshStart>().back().start, 4);
  EXPECT_EQ(all<event::StepFinished>().back().step, 5);
}

TEST_F(Loop, StartsAfreshWhenOnlyThatFits) {
  problem.tactics.fresh_starts = true;
  limits.input_tokens = 600;
  EXPECT_TRUE(play({block("answer 1 #" + std::string(300, 'a') + std::string(400, 'b')), block("answer 9")}).solved());
  EXPECT_THAT(all<event::FreshStart>().at(0).reason, HasSubstr("budget"));
}

TEST_F(Loop, ARunawayReplyLeavesBudgetForAnother) {
  std::string loop = "```python\n";
  for (int line = 0; line < 2'000; ++line) loop += "print(f(1))\n";
  EXPECT_TRUE(play({loop, block("answer 9")}).solved());
  EXPECT_TRUE(all<event::ReplyReceived>().at(0).closed);
  EXPECT_THAT(ran, ElementsAre("answer 9"));
}

TEST_F(Loop, CapsLaterRepliesUnlessTheModelReasons) {
  play({block("a"), block("answer 9")});
  EXPECT_EQ(sent[0].cap, 1'250);
  EXPECT_LT(sent[1].cap, 800);
  sent.clear();
  play({"<think>hm</think>" + block("a"), block("answer 9")});
  EXPECT_GT(sent[1].cap, 1'200);
}

TEST_F(Loop, ALostRequestLeavesRoomForAnother) {
  model.price = Price{3e-6, 15e-6};
  const std::vector<Limits> budgets{{2, 1'000'000, 1'500, 100},
                                    {30, 1'000'000, 10'000, 100},
                                    {30, 1'000'000, 50'000, 100},
                                    {30, 1'000'000, 50'000, 100, 0.1}};
  for (const Limits& budget : budgets) {
    for (const size_t lost : {1, 2}) {
      limits = budget;
      sent.clear();
      server = [&](const Request& request) {
        if (sent.size() == lost) return failed(Advice::retry, {request.max_input_tokens, request.max_output_tokens});
        return say(request, "<think>hm</think>" + block(state.next_step == 1 ? "a" : "answer 9"));
      };
      EXPECT_TRUE(solve().solved()) << budget.output_tokens << " tokens, request " << lost;
      EXPECT_GE(sent.at(lost).cap, 200);
    }
  }
}

TEST_F(Loop, ReservesAtTheDearestTierThatTheInputCanReach) {
  limits.cost_usd = 0.01;
  model.price = Price{1e-6, 1e-6, {{1'000, 1e-3, 1e-3}}};
  EXPECT_TRUE(play({block("answer 9")}).solved());
  problem.statement = std::string(1'000, 't');
  EXPECT_EQ(play({block("answer 9")}).stop_reason, StopReason::cost);
}

TEST_F(Loop, StopsARamblerAtItsFenceUntilThatDoesHarm) {
  problem.tactics.fresh_starts = true;
  play({block("answer 0") + std::string(200, '.'), "```python\nanswer 1", "I saw", block("answer 9")});
  EXPECT_EQ(sent[0].stop, "");
  EXPECT_EQ(sent[2].stop, "\n```\n");
  EXPECT_THAT(heard(2), Not(HasSubstr("not closed")));
  EXPECT_EQ(sent[3].stop, "");
}

TEST_F(Loop, ABlockOfExamplesAfterTheFunctionIsRamblingToo) {
  problem.tactics.fresh_starts = true;
  play({block("def f(): pass") + std::string(200, '.') + "\n" + block("assert f()"), block("answer 9")});
  EXPECT_EQ(sent.at(1).stop, "\n```\n");
}

TEST_F(Loop, ShrinksOldStepsToFitAKnownWindowAndOtherwiseOnlyAppends) {
  limits.input_tokens = 1'000'000;
  model.context_window = 8'192;
  EXPECT_TRUE(long_task(30, 8'192).solved());
  EXPECT_TRUE(all<event::RequestFailed>().empty());
  size_t rewrites = 0;
  for (size_t at = 1; at < sent.size(); ++at) {
    EXPECT_EQ(sent[at].messages[1].text(), "statement");
    EXPECT_THAT(heard(at), HasSubstr(std::string(4'000, 'x')));
    EXPECT_LE(input_of(sent[at].messages) + sent[at].cap, 8'192);
    const auto& before = sent[at - 1].messages;
    const auto end = std::ranges::mismatch(before, sent[at].messages, {}, &Message::text, &Message::text).in1;
    rewrites += end != before.end() ? 1 : 0;
  }
  EXPECT_EQ(rewrites, all<event::HistoryShrunk>().size());
  EXPECT_LE(rewrites, 10U);
}

TEST_F(Loop, LearnsAnUnknownWindowFromTheServer) {
  limits.input_tokens = 1'000'000;
  EXPECT_TRUE(long_task(30, 8'192).solved());
  EXPECT_LE(all<event::RequestFailed>().size(), 3U);
}

TEST_F(Loop, GivesUpOnATaskThatCannotFit) {
  EXPECT_THAT(*long_task(3, 1).error, HasSubstr("does not fit"));
  EXPECT_LE(sent.size(), 6U);
}

TEST_F(Loop, ShrinksToStretchTheInputBudget) {
  limits.input_tokens = 60'000;  // Twelve whole steps would take 68,000.
  EXPECT_TRUE(long_task(12, 1'000'000).solved());
  EXPECT_THAT(heard(11), HasSubstr("Left:"));
}

TEST_F(Loop, RetriesWithinAStepAndTellsTheModelOfARefusedReply) {
  server = [&](const Request& request) {
    if (sent.size() == 4) return say(request, block("answer 9"));
    return failed(sent.size() == 3 ? Advice::correct : Advice::retry);
  };
  EXPECT_TRUE(solve().solved());
  EXPECT_EQ(all<event::RequestSent>().at(2).step, 1);
  EXPECT_THAT(heard(3), HasSubstr("the server said no"));
}

TEST_F(Loop, NeverWaitsPastTheDeadline) {
  deadline = Deadline::after(Seconds(1'000));
  server = [](const Request&) { return failed(Advice::retry, {}, Seconds(2'000)); };
  EXPECT_THAT(*solve().error, HasSubstr("no time to wait"));
  deadline = Deadline::after(Seconds(0));
  EXPECT_EQ(solve().stop_reason, StopReason::time);
  EXPECT_EQ(sent.size(), 1U);
}

TEST_F(Loop, ARateLimitWithNoTurnBeforeTheDeadlineIsOutOfTime) {
  server = [](const Request&) { return RequestResult{tl::unexpected(Failure{{Cause::timeout, "no turn"}})}; };
  EXPECT_EQ(solve().stop_reason, StopReason::time);
}

TEST_F(Loop, AnInterruptedRequestIsStillCharged) {
  const Cancellation interruption;
  deadline = deadline.or_when(interruption);
  server = [&](const Request&) {
    interruption.request();
    return failed(Advice::stop, {.input_tokens = 7});
  };
  EXPECT_EQ(solve().stop_reason, StopReason::interrupted);
  EXPECT_EQ(all<event::RequestFailed>().at(0).usage.input_tokens, 7);
}

TEST_F(Loop, SaysWhenAServerPassesItsCap) {
  server = [](const Request&) {
    return RequestResult{Reply{{item::Text{"Hm."}}}, {.input_tokens = 9, .output_tokens = 9'000}};
  };
  EXPECT_EQ(solve().stop_reason, StopReason::output_tokens);
  EXPECT_THAT(all<event::Warning>().at(0).text, HasSubstr("9000 output"));
}

TEST_F(Loop, DoesNothingThatTheJournalCouldNotAnnounce) {
  journal_fails = [](const Event& event) { return std::holds_alternative<event::CodeStarted>(event); };
  EXPECT_EQ(play({block("a")}).error, "the disk is full");
  EXPECT_TRUE(ran.empty());
  journal_fails = [](const Event&) { return true; };
  EXPECT_EQ(play({block("a")}).stop_reason, StopReason::sandbox_error);
  EXPECT_EQ(sent.size(), 1U);
}

TEST_F(Loop, ABrokenSandboxEndsTheRunWithTheBestSoFar) {
  const Outcome outcome = play({block("answer 1"), block("crash")});
  EXPECT_EQ(outcome.stop_reason, StopReason::sandbox_error);
  EXPECT_EQ(outcome.solution, "answer 1");
}

}  // namespace
}  // namespace smith::agent
