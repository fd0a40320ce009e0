#include "session/mask_volatile.h"

#include <gtest/gtest.h>

namespace smith::session {
namespace {

TEST(Likeness, OverlooksWhatNoTwoRunsShare) {
  EXPECT_TRUE(alike("3 passed in 0.12s", "3 passed in 61.02s"));
  EXPECT_TRUE(alike("real 0m0.003s (12 ms)", "real 1m2.500s (7 ms)"));
  EXPECT_TRUE(alike("<A at 0x7f12ab> /tmp/tmpab_1/x", "<A at 0x7e99> /tmp/tmpzz92/x"));
  EXPECT_TRUE(alike("2030-01-01 10:00:01.25 up", "2031-02-03 11:12:13 up"));
}

TEST(Likeness, KeepsValues) {
  EXPECT_FALSE(alike("3 passed in 0.12s", "4 passed in 0.12s"));
  EXPECT_FALSE(alike("2 skipped", "3 skipped"));
  EXPECT_FALSE(alike("0.12", "0.13"));
  EXPECT_FALSE(alike("0x10", "0x11"));
  EXPECT_FALSE(alike("test_1s", "test_2s"));
}

}  // namespace
}  // namespace smith::session
