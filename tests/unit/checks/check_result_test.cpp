#include "checks/check_result.h"

#include <gmock/gmock.h>

#include "support/results.h"
#include "support/shared_data.h"

namespace smith::checks {
namespace {

CheckResult judged_log(int code, const std::string& output, const std::optional<CheckResult>& baseline = {}) {
  return judge_check({Exit{.code = code}, output}, Seconds(60), baseline);
}

TEST(RepoCheck, EveryRealFailingLogBecomesAShortListOfNamedFailures) {
  SMITH_SHARED_DATA(logs, "swebench/logs");
  int count = 0;
  for (const auto& entry : fs::directory_iterator(logs)) {
    if (!entry.path().string().ends_with(".before.log")) continue;
    SCOPED_TRACE(entry.path());
    const CheckResult result = judged_log(1, smith::testing::must(read_file(entry.path(), 8 << 20)));
    EXPECT_GT(result.log.tests_run, 0);
    ASSERT_FALSE(result.log.failures.empty());
    EXPECT_FALSE(result.log.failures[0].detail.empty());
    EXPECT_LT(describe_check(result).size(), 4000);
    ++count;
  }
  EXPECT_GE(count, 20);
}

TEST(RepoCheck, NoRealFixIsTakenForASkip) {
  SMITH_SHARED_DATA(logs, "swebench/logs");
  int count = 0;
  for (const auto& entry : fs::directory_iterator(logs)) {
    const std::string path = entry.path();
    if (!path.ends_with(".after.log")) continue;
    const auto read = [](const std::string& file) { return smith::testing::must(read_file(file, 8 << 20)); };
    const CheckResult baseline = judged_log(1, read(path.substr(0, path.rfind(".after.log")) + ".before.log"));
    const CheckResult result = judged_log(0, read(path), baseline);
    // Some of the suites hold a failure that has nothing to do with the fix.
    if (result.log.counts_failures) continue;
    EXPECT_TRUE(result.passed) << path << " " << result.ending;
    ++count;
  }
  EXPECT_GE(count, 10);
}

TEST(RepoCheck, NewFailuresComeFirst) {
  const CheckResult baseline = judged_log(1, "FAILED t.py::old - boom\n1 failed, 1 passed in 0.1s\n");
  const CheckResult result = judged_log(1, "FAILED t.py::old - boom\nFAILED t.py::new\n2 failed in 0.1s\n", baseline);
  EXPECT_THAT(describe_check(result),
              ::testing::StartsWith("FAILED: the check exited with code 1. 2 failed\n* t.py::new\n"
                                    "* t.py::old (failed at the start too)"));
}

TEST(RepoCheck, ATestThatDidNotRunHasFailed) {
  const CheckResult baseline = judged_log(1, "Ran 2 tests in 0.1s\n\nFAILED (failures=1)\n");
  EXPECT_TRUE(judged_log(0, "Ran 2 tests in 0.1s\n\nOK\n", baseline).passed);
  for (const char* output : {"", "Ran 0 tests in 0.0s\n\nOK\n", "Ran 2 tests in 0.0s\n\nOK (skipped=2)\n"}) {
    EXPECT_FALSE(judged_log(0, output, baseline).passed) << output;
  }
  EXPECT_FALSE(judged_log(1, "2 passed in 0.1s\n", baseline).passed);
}

bool passes_after(const std::string& first, const std::string& then) {
  return judged_log(0, then + " in 0.1s\n", judged_log(1, first + " in 0.1s\n")).passed;
}

TEST(RepoCheck, ASkipIsNoFix) {
  for (const char* then : {"1 passed, 1 skipped", "2 passed, 1 skipped", "2 passed, 1 xfailed", "1 passed"}) {
    EXPECT_FALSE(passes_after("1 failed, 1 passed", then)) << then;
  }
  EXPECT_THAT(describe_check(judged_log(0, "1 passed in 1s\n", judged_log(1, "1 failed, 1 passed in 1s\n"))),
              ::testing::HasSubstr("but ran 1 of the 2 tests that it first ran. 1 passed\nA test that does not run"));
}

TEST(RepoCheck, ARunMayGetFurtherThanTheBaseline) {
  EXPECT_TRUE(passes_after("1 failed, 1 passed, 1 skipped", "3 passed, 1 skipped"));
  EXPECT_TRUE(passes_after("!!! stopping after 1 failures !!!\n1 failed", "9 passed, 2 skipped"));
  EXPECT_TRUE(passes_after("!!! Interrupted: 1 error during collection !!!\n1 error", "9 passed, 2 skipped"));
  EXPECT_TRUE(passes_after("1 failed, 8 passed", "9 passed in 1s\n2 passed, 1 skipped"));
  EXPECT_TRUE(passes_after("SUBFAILED(i=1) t.py::a\n2 failed", "1 passed, 2 subtests passed"));
}

TEST(RepoCheck, ASummaryWithFailuresOutweighsTheExitCode) {
  for (const char* output : {"Ran 1 test in 0.0s\n\nFAILED (failures=1)\n", "1 failed, 2 passed in 1s\n",
                             "= 1 error in 61.0s (0:01:01) =\n"}) {
    EXPECT_FALSE(judged_log(0, output).passed) << output;
  }
  for (const char* output : {"Ran 2 tests in 0.0s\n\nOK (expected failures=1)\n", "1 passed, 1 xfailed in 1s\n",
                             "Fixed 3 errors in 2 files\n"}) {
    EXPECT_TRUE(judged_log(0, output).passed) << output;
  }
}

TEST(RepoCheck, HintsOnFlagsAreDropped) {
  const TestLog log = read_test_log(
      "___ test_a ___\nE   assert a == b\nE     \nE     Omitting 2 identical items, use -vv to show\n"
      "E     Differing items:\nE     Use -v to get the full diff\nE     Use -v to get more diff\n");
  ASSERT_EQ(log.failures.size(), 1);
  EXPECT_EQ(log.failures[0].detail, "E   assert a == b\nE     Differing items:");
}

TEST(RepoCheck, OtherRunnersFailuresAreNamed) {
  const TestLog log = read_test_log(
      "--- FAIL: TestGo (0.00s)\ntest a::rust ... FAILED\ntest a::fine ... ok\n"
      "[  FAILED  ] Suite.Case (0 ms)\n[  FAILED  ] 1 test, listed below:\nnot ok 2 - node adds\n");
  std::vector<std::string> names;
  for (const TestLog::Failure& failure : log.failures) names.push_back(failure.name);
  EXPECT_THAT(names, ::testing::ElementsAre("TestGo", "a::rust", "Suite.Case", "node adds"));
}

TEST(RepoCheck, WhereTheRunnerNamesPassesTheFailedTestMustBeAmongThem) {
  struct Case {
    const char* first;
    const char* mended;
    const char* replaced;
  };
  for (const Case& each : std::to_array<Case>({
           {"FAILED t.py::a[1] - no\n1 failed in 1s\n", "t.py::a[2] PASSED [100%]\n1 passed in 1s\n",
            "t.py::b PASSED [100%]\n1 passed in 1s\n"},
           {"=====\nFAIL: test_a (t.T.test_a) (i=1)\nRan 1 test in 0.1s\n\nFAILED (failures=1)\n",
            "test_a (t.T.test_a)\nAdds. ... ok\nRan 1 test in 0.1s\n\nOK\n",
            "test_b (t.T.test_b) ... ok\nRan 1 test in 0.1s\n\nOK\n"},
           {"test a.rs - f (line 3) ... FAILED\ntest result: FAILED. 0 passed; 1 failed\n",
            "test a.rs - f (line 9) ... ok\ntest result: ok. 1 passed\n", "test g ... ok\ntest result: ok. 1 passed\n"},
           {"not ok 1 - a\n# fail 1\n# duration_ms 1\n", "ok 1 - a\n# pass 1\n# duration_ms 1\n",
            "ok 1 - /x/a.test.js\n# pass 1\n# duration_ms 1\n"},
           {"=== RUN   TestA\n--- FAIL: TestA (0s)\nFAIL\tm\t1s\n",
            "=== RUN   TestA\n--- PASS: TestA (0s)\nok  \tm\t1s\n", "ok  \tm\t1s\n"},
       })) {
    const CheckResult baseline = judged_log(1, each.first);
    EXPECT_TRUE(judged_log(0, each.mended, baseline).passed) << each.mended;
    EXPECT_FALSE(judged_log(0, each.replaced, baseline).passed) << each.replaced;
  }
}

}  // namespace
}  // namespace smith::checks
