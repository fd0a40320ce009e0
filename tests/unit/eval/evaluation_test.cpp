#include <array>
#include <atomic>
#include <bit>
#include <set>
#include <thread>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "eval/evaluate.h"
#include "eval/ledger.h"
#include "eval/pass_at_k.h"

namespace smith::eval {
namespace {

// Wilson's score interval, without a continuity correction.
TEST(Rate, IsWilsons) {
  EXPECT_NEAR(Rate::of(81, 263).low, 0.2553, 1e-4);
  EXPECT_NEAR(Rate::of(81, 263).high, 0.3662, 1e-4);
  EXPECT_NEAR(Rate::of(0, 20).low, 0, 1e-12);
  EXPECT_NEAR(Rate::of(0, 20).high, 0.1611, 1e-4);
}

TEST(Rate, SamplesOfOneTaskDoNotNarrowTheInterval) { EXPECT_DOUBLE_EQ(Rate::of(50, 100, 10).low, Rate::of(5, 10).low); }

TEST(PassAtK, IsTheShareOfSubsetsThatHoldAPass) {
  for (unsigned samples = 1; samples <= 8; ++samples) {
    for (unsigned passed = 0; passed <= samples; ++passed) {
      std::array<double, 9> subsets{};
      std::array<double, 9> with_pass{};
      for (unsigned subset = 0; subset < 1U << samples; ++subset) {
        const auto size = static_cast<size_t>(std::popcount(subset));
        ++subsets.at(size);
        if (subset % (1U << passed) != 0) ++with_pass.at(size);
      }
      for (unsigned k = 1; k <= samples; ++k)
        EXPECT_NEAR(pass_at_k(samples, passed, k), with_pass.at(k) / subsets.at(k), 1e-12);
    }
  }
}

TEST(PassAtK, GoesNoFurtherThanTheTaskWithFewestSamples) {
  using enum Status;
  const std::vector<TaskResult> results{{.id = "a", .status = passed},     {.id = "a", .status = failed},
                                        {.id = "a", .status = unfinished}, {.id = "b", .status = error},
                                        {.id = "b", .status = failed},     {.id = "b", .status = failed},
                                        {.id = "c", .status = skipped}};
  EXPECT_EQ(mean_pass_at_k(results), (std::map<std::string, double>{{"1", 0.25}, {"2", 0.5}}));
}

TEST(Statistics, OfTwentyValues) {
  std::vector<double> values;
  for (int value = 20; value > 0; --value) values.push_back(value);
  const Statistics spread = Statistics::of(values);
  EXPECT_EQ(std::tuple(spread.mean, spread.median, spread.p95, spread.max), std::tuple(10.5, 10.5, 19.0, 20.0));
}

RC_GTEST_PROP(Summary, PutsEachTaskInOneList, (const std::vector<uint8_t>& kinds)) {
  std::vector<TaskResult> results;
  std::multiset<std::string> ids;
  for (const uint8_t kind : kinds)
    results.push_back({.id = *ids.insert(std::to_string(ids.size())), .status = static_cast<Status>(kind % 5)});
  const Summary summary = summarize("mbpp", results);
  std::multiset<std::string> listed;
  for (const auto* list :
       {&summary.passed_ids, &summary.failed_ids, &summary.error_ids, &summary.missing_ids, &summary.skipped_ids})
    listed.insert(list->begin(), list->end());
  RC_ASSERT(listed == ids);
  RC_ASSERT(summary.pass_rate.low <= summary.pass_rate.value && summary.pass_rate.value <= summary.pass_rate.high);
}

RC_GTEST_PROP(TaskFolder, IsOneOfItsOwnBelowTasks, (const std::string& one, const std::string& other)) {
  RC_ASSERT(task_folder("out", one).lexically_normal().parent_path().string() == "out/tasks");
  RC_ASSERT((task_folder("out", one) == task_folder("out", other)) == (one == other));
}

TEST(Shard, IsIOfN) {
  EXPECT_EQ(Shard::parse("3/4")->index, 3);
  for (const char* bad : {"4/4", "-1/4", "1", "1/", "/2", "0/0", "1/2/3", "a/b", "1/2x", "0/99999999999999999999"})
    EXPECT_FALSE(Shard::parse(bad)) << bad;
}

TEST(Ledger, KeepsOneCeilingForManyProcessesAndThreads) {
  const Result<TempFolder> folder = TempFolder::make();
  std::array ledgers{Ledger(folder->path(), 100), Ledger(folder->path(), 100)};
  std::atomic<int> spent = 0;
  {
    std::vector<std::jthread> threads;
    for (size_t at = 0; at < 8; ++at) {
      threads.emplace_back([&, at] {
        Ledger& ledger = ledgers.at(at % 2);
        while (ledger.reserve(10).value_or(false)) {
          spent += 3;
          EXPECT_TRUE(ledger.settle(10, 3));
        }
      });
    }
  }
  EXPECT_GE(spent, 90);
  EXPECT_LE(spent, 100);
}

TEST(Ledger, KeepsADeadProcesssReservation) {
  const Result<TempFolder> folder = TempFolder::make();
  EXPECT_TRUE(*Ledger(folder->path(), std::nullopt).reserve(7));
  EXPECT_FALSE(*Ledger(folder->path(), 10).reserve(4));
  EXPECT_TRUE(*Ledger(folder->path(), 10).reserve(2));
}

TEST(TaskClock, KeepsADeadlineFromComingWhileItIsPaused) {
  const TaskClock clock;
  clock.pause();
  const Deadline deadline = Deadline{}.by(clock).within(Seconds(0.002));
  std::this_thread::sleep_for(Seconds(0.01));
  EXPECT_TRUE(deadline.check());
  clock.resume();
  EXPECT_FALSE(deadline.sleep(Seconds(60)));
}

}  // namespace
}  // namespace smith::eval
