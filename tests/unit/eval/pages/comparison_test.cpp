#include "eval/pages/comparison.h"

#include <gmock/gmock.h>

namespace smith::eval {
namespace {

TEST(PairedTest, IsTheExactBinomialTail) {
  EXPECT_EQ(paired_p_value(0, 0), 1);
  EXPECT_NEAR(paired_p_value(7, 7), 1, 1e-12);
  EXPECT_NEAR(paired_p_value(0, 6), 2.0 / 64, 1e-12);
  EXPECT_NEAR(paired_p_value(8, 2), 2.0 * (1 + 10 + 45) / 1024, 1e-12);
}

TEST(PairedTest, HoldsForThousandsOfTasks) {
  // The normal approximation gives z = 99 / sqrt(2500) = 1.98.
  EXPECT_NEAR(paired_p_value(1200, 1300), 0.0477, 1e-4);
}

TEST(PairedTest, HolmsCorrectionKeepsTheOrder) {
  using ::testing::DoubleEq;
  EXPECT_THAT(corrected_p_values({0.04, 0.01, 0.9, 0.03}),
              ::testing::ElementsAre(DoubleEq(0.09), DoubleEq(0.04), DoubleEq(0.9), DoubleEq(0.09)));
}

}  // namespace
}  // namespace smith::eval
