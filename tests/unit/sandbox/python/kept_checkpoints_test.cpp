#include <gmock/gmock.h>

#include "sandbox/python/python.h"
#include "support/results.h"

namespace smith::testing {
namespace {

// The parameter lists the walls that are turned off.
class KeptCheckpointsTest : public ::testing::TestWithParam<std::vector<std::string>> {
 protected:
  KeptCheckpointsTest() {
    sandbox::Config config;
    config.max_memory_mb = 128;
    config.disabled_walls = GetParam();
    setup_ = must(sandbox::prepare({.allow_imports = {"os"}, .config = config}, deadline_));
  }

  std::string run(const std::string& code) { return must(python_.run(code, deadline_)).output; }
  void keep(int64_t id) { ASSERT_TRUE(must(python_.keep_checkpoint(id, deadline_))); }

  Deadline deadline_ = Deadline::after(Seconds(120));
  sandbox::Setup setup_;
  sandbox::Python python_{setup_, {.kept_checkpoints = 3}};
};

TEST_P(KeptCheckpointsTest, EachComesBackExactlyAndOutlivesACrash) {
  run("import os, random\ncount = (n for n in range(9))");
  keep(1);
  const std::string first = run("next(count), random.random()");
  keep(2);
  const std::string second = run("next(count), random.random()");
  EXPECT_EQ(must(python_.run("os._exit(3)", deadline_)).end, StepEnd::undone);
  EXPECT_EQ(run("next(count)"), "2");

  ASSERT_TRUE(python_.return_to(2));
  EXPECT_EQ(run("next(count), random.random()"), second);
  ASSERT_TRUE(python_.return_to(1));
  EXPECT_EQ(run("next(count), random.random()"), first);
  EXPECT_FALSE(python_.return_to(1));
}

TEST_P(KeptCheckpointsTest, AnOpenFileIsBackAtItsPosition) {
  run("open('a', 'w').write('abc')\nfile = open('a', 'rb', buffering=0)\nfile.read(1)");
  keep(1);
  run("file.read()");
  ASSERT_TRUE(python_.return_to(1));
  EXPECT_EQ(run("file.read()"), "b'bc'");
}

TEST_P(KeptCheckpointsTest, TheOldestMakesRoomAndADroppedOneTakesNone) {
  for (int64_t id = 1; id <= 5; ++id) {
    run(fmt::format("x = {}", id));
    keep(id);
    if (id == 4) python_.drop_checkpoint(4);
  }
  ASSERT_TRUE(python_.return_to(2));
  EXPECT_EQ(run("x"), "2");
  EXPECT_FALSE(python_.return_to(1));
}

TEST_P(KeptCheckpointsTest, TheyNeverTakeTheMemoryOfTheRunningCode) {
  for (int64_t id = 1; id <= 6; ++id) {
    EXPECT_EQ(run(fmt::format("big = None\nbig = bytes([{}]) * (100 << 20)\nbig[-1]", id)), std::to_string(id));
    keep(id);
  }
  ASSERT_TRUE(python_.return_to(5));
  EXPECT_EQ(run("big[-1]"), "5");
  EXPECT_FALSE(python_.return_to(4));
}

INSTANTIATE_TEST_SUITE_P(Walls, KeptCheckpointsTest,
                         ::testing::Values(std::vector<std::string>{},
                                           std::vector<std::string>{"namespaces", "cgroup"}));

}  // namespace
}  // namespace smith::testing
