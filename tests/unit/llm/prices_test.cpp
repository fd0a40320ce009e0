#include "llm/routing/prices.h"

#include <chrono>

#include <gtest/gtest.h>

#include "support/results.h"

namespace smith::llm {
namespace {

/// A time in the week that begins on Monday, 4 January 2027.
WallTime in_week(int day, int hour, int minute) {
  namespace chrono = std::chrono;
  return chrono::sys_days(chrono::year(2027) / 1 / 4) + chrono::days(day) + chrono::hours(hour) +
         chrono::minutes(minute);
}

TEST(PriceTiers, EachKindOfTokenHasTheRateOfThePromptsTier) {
  const PriceTiers prices{{3, 15, 0.3, 3.75}, {{{12, 45}, 500'000}, {{6, 22.5}, 100'000}}};
  const auto cost = [&](const Counts& counts) { return prices.cost(counts, {}, {}) * 1e6; };
  EXPECT_DOUBLE_EQ(cost({3210, 3000, 200, 25}), 10 * 3 + 3000 * 0.3 + 200 * 3.75 + 25 * 15);
  EXPECT_DOUBLE_EQ(cost({100'000, 0, 0, 10}), 100'000 * 3 + 10 * 15);
  EXPECT_DOUBLE_EQ(cost({100'001, 0, 0, 10}), 100'001 * 6 + 10 * 22.5);
  EXPECT_DOUBLE_EQ(cost({500'001, 0, 0, 10}), 500'001 * 12 + 10 * 45);
}

TEST(PriceTiers, DeepSeekCostsDoubleIfARequestTouchesAPeakHour) {
  const PriceTiers prices{{1, 4}, {}, testing::must(load_providers()).at("deepseek").peak};
  const auto cost = [&](WallTime start, WallTime end) { return prices.cost({0, 0, 0, 1'000'000}, start, end); };
  EXPECT_EQ(cost(in_week(0, 0, 10), in_week(0, 0, 59)), 4);
  EXPECT_EQ(cost(in_week(0, 0, 59), in_week(0, 1, 0)), 8);
  EXPECT_EQ(cost(in_week(4, 9, 59), in_week(4, 10, 5)), 8);
  EXPECT_EQ(cost(in_week(2, 4, 0), in_week(2, 5, 59)), 4);
  EXPECT_EQ(cost(in_week(5, 7, 0), in_week(5, 7, 1)), 4);
  EXPECT_DOUBLE_EQ(prices.dearest().output, 8e-6);
}

}  // namespace
}  // namespace smith::llm
