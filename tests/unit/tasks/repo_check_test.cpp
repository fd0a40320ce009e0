#include "tasks/repo_check.h"

#include <gmock/gmock.h>

#include "support/results.h"
#include "support/shared_data.h"
#include "tasks/repo_verifier.h"

namespace smith::tasks {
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

TEST(RepoCheck, OtherRunnersFailuresAreNamed) {
  const TestLog log = read_test_log(
      "--- FAIL: TestGo (0.00s)\ntest a::rust ... FAILED\ntest a::fine ... ok\n"
      "[  FAILED  ] Suite.Case (0 ms)\n[  FAILED  ] 1 test, listed below:\nnot ok 2 - node adds\n");
  std::vector<std::string> names;
  for (const TestLog::Failure& failure : log.failures) names.push_back(failure.name);
  EXPECT_THAT(names, ::testing::ElementsAre("TestGo", "a::rust", "Suite.Case", "node adds"));
}

TEST(RepoCheck, TestsAndTheirConfigurationAreToldFromSource) {
  EXPECT_THAT(
      test_files_among({{"src/latest.py"}, {"a/conftest.py"}, {"tests/data/x.json"}, {"ci/go.sh"}}, "sh ./ci/go.sh"),
      ::testing::ElementsAre("a/conftest.py", "tests/data/x.json", "ci/go.sh"));
}

}  // namespace
}  // namespace smith::tasks
