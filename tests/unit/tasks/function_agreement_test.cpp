// The choice among functions that all pass the visible tests, in real sandboxes.

#include <gmock/gmock.h>

#include "support/results.h"
#include "tasks/function/agreement.h"

namespace smith::testing {
namespace {

class Agreement : public ::testing::Test {
 protected:
  /// Each of `bodies` is what a function returns.
  session::Ranking rank(const std::string& parameters, std::vector<std::string> tests,
                        const std::vector<std::string>& bodies) {
    std::vector<session::Candidate> candidates;
    for (const std::string& body : bodies) {
      const std::string source = fmt::format("def f({}):\n    return {}\n", parameters, body);
      candidates.push_back({std::ssize(candidates) + 1, {StopReason::solved, true, source}});
    }
    return must(
        functions::rank_by_agreement({.function = "f", .tests = std::move(tests)}, candidates, runner_, deadline_));
  }

  Deadline deadline_ = Deadline::after(Seconds(120));
  sandbox::Setup setup_ = must(sandbox::prepare({}, deadline_));
  functions::AssertRunner runner_{setup_};
};

TEST_F(Agreement, TheLargestGroupWinsHoweverItsMembersAreWritten) {
  const session::Ranking ranking = rank("n", {"assert f(2) == 4"}, {"n * n", "4", "n + n", "n + 2", "2 * n"});
  EXPECT_THAT(ranking.best, ::testing::ElementsAre(2));
  EXPECT_THAT(ranking.reason, ::testing::HasSubstr("2 of the 5 answers agree"));
}

TEST_F(Agreement, RoundingAndTheOrderOfASetAreNoDisagreement) {
  EXPECT_EQ(rank("x", {"assert f(2.0) == 0.2"}, {"0.2", "x / 10", "x * 0.1"}).best.front(), 1);
  EXPECT_EQ(rank("xs", {"assert f([8, 0, 16]) == {0, 8, 16}"}, {"{0, 8, 16}", "set(xs)", "set(xs[::-1])"}).best.front(),
            1);
}

TEST_F(Agreement, FailingAlikeIsNoAgreement) {
  const session::Ranking ranking =
      rank("s", {"assert f('abc') == 3"}, {"{'abc': 3}[s]", "{'abc': 3, '': 0}[s]", "len(s)"});
  EXPECT_THAT(ranking.best, ::testing::ElementsAre(2));
  EXPECT_THAT(ranking.notes[0], ::testing::HasSubstr("fails on"));
}

TEST_F(Agreement, AlwaysGivingOneValueIsNoAgreementUnlessAllDo) {
  const std::vector<std::string> tests{"assert not f(3)", "assert not f(7)"};
  EXPECT_THAT(rank("n", tests, {"False", "n < 0", "n % 2 == 0"}).best, ::testing::ElementsAre(2));
  EXPECT_THAT(rank("n", tests, {"None", "False", "n < 0"}).best, ::testing::ElementsAre(1));
}

TEST_F(Agreement, InputsKeepWhatAllTheTestsShow) {
  const session::Ranking ranking = rank("xs, n", {"assert f([1, 4, 9], 3) == 9", "assert f([2, 3, 5, 8], 4) == 8"},
                                        {"xs[n - 1]", "max(xs)", "xs[-1]"});
  EXPECT_THAT(ranking.reason, ::testing::HasSubstr("3 of the 3 answers agree"));
}

TEST_F(Agreement, AFunctionThatNeverEndsLoses) {
  EXPECT_EQ(rank("n", {"assert f(2) == 4"}, {"4 if n == 2 else max(iter(int, 1))", "2 * n"}).best.front(), 1);
}

TEST_F(Agreement, WithoutLiteralInputsTheMostCommonTextWins) {
  EXPECT_EQ(rank("n", {"assert f(len('ab')) == 4"}, {"4", "2 * n", "2 * n"}).best.front(), 1);
}

}  // namespace
}  // namespace smith::testing
