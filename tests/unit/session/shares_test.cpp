#include "session/attempts/shares.h"

#include <random>

#include <gtest/gtest.h>

namespace smith::session {
namespace {

constexpr Amounts kOneStep{1};

TEST(Shares, AreEqualAtFirstAndLeaveNothingOver) {
  const std::vector<Claim> claims(3, {{}, kOneStep});
  const auto shares = divide_budget({.steps = 10, .input_tokens = 3'000, .output_tokens = 302}, claims);
  EXPECT_EQ(std::tuple(shares[0]->steps, shares[1]->steps, shares[2]->steps), std::tuple(4, 3, 3));
  EXPECT_EQ(std::tuple(shares[1]->output_tokens, shares[2]->output_tokens), std::tuple(101, 100));
  EXPECT_EQ(shares[2]->input_tokens, 1'000);
  EXPECT_FALSE(shares[0]->cost_usd);
}

TEST(Shares, GoFirstToThoseThatHaveHadLeast) {
  const std::vector<Claim> claims{{{4}, kOneStep}, {{2}}, {{}, kOneStep}};
  const auto shares = divide_budget({.steps = 9}, claims);
  EXPECT_FALSE(shares[0]);
  EXPECT_FALSE(shares[1]);
  EXPECT_EQ(shares[2]->steps, 3);
}

TEST(Shares, NeverAddUpToMoreThanTheBudget) {
  std::mt19937 chance(22);
  const auto up_to = [&](int most) { return static_cast<double>(chance() % static_cast<unsigned>(most + 1)); };
  for (int round = 0; round < 2'000; ++round) {
    std::vector<Claim> claims(1 + chance() % 8);
    Amounts whole{up_to(20), up_to(5'000), up_to(500), up_to(100) / 77};
    for (Claim& claim : claims) {
      claim.spent = {up_to(5), up_to(2'000), up_to(200), up_to(30) / 77};
      if (chance() % 4 != 0) claim.needed = {up_to(1), up_to(600), up_to(60), up_to(10) / 77};
      for (size_t at = 0; at < whole.size(); ++at) whole[at] += claim.spent[at];
    }
    const Limits budget{static_cast<int64_t>(whole[0]), static_cast<int64_t>(whole[1]), static_cast<int64_t>(whole[2]),
                        0, whole[3]};
    const auto shares = divide_budget(budget, claims, round % 2 == 0 ? Amounts{} : tie_break_reserve(budget));

    Amounts most{};
    for (size_t which = 0; which < claims.size(); ++which) {
      const auto& [spent, needed] = claims[which];
      const std::optional<Limits>& share = shares[which];
      ASSERT_TRUE(!share || needed);
      const Amounts own = !share ? spent
                                 : Amounts{static_cast<double>(share->steps), static_cast<double>(share->input_tokens),
                                           static_cast<double>(share->output_tokens), *share->cost_usd};
      for (size_t at = 0; at < own.size(); ++at) {
        most[at] += own[at];
        ASSERT_GE(own[at] - spent[at], share ? (*needed)[at] - 1e-12 : 0) << round;
      }
    }
    for (size_t at = 0; at < most.size(); ++at) ASSERT_LE(most[at], whole[at] + 1e-12) << round;
  }
}

}  // namespace
}  // namespace smith::session
