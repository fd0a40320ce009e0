#include "benchmarks/registry.h"

#include <algorithm>

#include <gmock/gmock.h>

namespace smith::benchmarks {
namespace {

TEST(Registry, EveryEntryHasWhatTheCommandsCall) {
  for (const Benchmark& each : all()) {
    EXPECT_TRUE(each.task_from_definition && each.open_suite && each.grade) << each.name;
  }
  EXPECT_EQ(names().size(), all().size());
  EXPECT_EQ(std::ranges::count_if(all(), &Benchmark::is_default), 1);
}

}  // namespace
}  // namespace smith::benchmarks
