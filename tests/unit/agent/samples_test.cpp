// Several samples in one step.

#include <random>

#include <gmock/gmock.h>

#include "agent/fakes.h"

namespace smith::agent {
namespace {

class Samples : public ::testing::Test, public fakes::World {
 protected:
  Samples() {
    model.draws_samples = model.takes_prefill = true;
    problem = {std::string(200, 's'), std::string(400, 't'), {true, {"```python\nanswer ", "```python\n\nanswer "}}};
  }
};

TEST_F(Samples, OnlyTheOneThatPassesRuns) {
  const Outcome outcome = play({"0 a", "0 b", "0 c", "9"});
  EXPECT_EQ(outcome.solution, "answer 9");
  EXPECT_THAT(ran, ::testing::ElementsAre("answer 0 a", "answer 9"));
  ASSERT_EQ(state.steps.size(), 2);
  EXPECT_EQ(state.steps[1].samples.size(), 2);
  EXPECT_EQ(state.steps[1].retries(), 0);
  EXPECT_NE(sent[1].messages.back().text(), sent[2].messages.back().text());
}

TEST_F(Samples, AServerThatBillsIsAskedOnceInAStep) {
  model.draws_samples = false;
  play({"0 a", "0 b", "0 c", "9"});
  EXPECT_EQ(state.steps.size(), 4);
}

TEST_F(Samples, TheBestOfThemIsTheAnswerOfARunThatFails) {
  server = [&](const Request& request) {
    return say(request, sent.size() == 2 ? "5" : fmt::format("0 {}", sent.size()));
  };
  EXPECT_EQ(solve().solution, "answer 5");
}

TEST_F(Samples, AServerThatAlwaysSaysTheSameIsNotAskedAgainAndAgain) {
  model.takes_prefill = false;
  play({fakes::block("answer 0")});
  for (const Step& step : state.steps) EXPECT_LE(step.samples.size(), 1);
}

TEST_F(Samples, TheyUseMostOfABudgetAndNeverPassIt) {
  std::mt19937 random(1);
  for (int round = 0; round < 40; ++round) {
    limits.input_tokens = 3'000 + static_cast<int64_t>(random() % 9'000);
    limits.output_tokens = 600 + static_cast<int64_t>(random() % 2'000);
    server = [&](const Request& request) {
      std::string text = "0 ";
      for (auto words = random() % 20; words > 0; --words) text += fmt::format("{} ", random());
      return say(request, text + std::to_string(sent.size()));
    };
    EXPECT_FALSE(solve().solved());
    const Budget left = state.budget();
    EXPECT_GE(std::min(left.input_left(), left.output_left()), 0);
    EXPECT_TRUE(left.input_left() < limits.input_tokens / 5 || left.output_left() < limits.output_tokens / 5) << round;
  }
}

}  // namespace
}  // namespace smith::agent
