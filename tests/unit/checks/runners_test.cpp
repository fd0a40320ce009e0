#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "base/text.h"
#include "checks/check_result.h"
#include "checks/hints.h"
#include "checks/stale_build.h"
#include "checks/test_log.h"

namespace smith::checks {
namespace {

using ::testing::ElementsAre;

auto says(const char* text) { return ::testing::Field(&Hint::text, ::testing::HasSubstr(text)); }

struct RunnerCase {
  const char* output;
  const char* summary;
  const char* failure;
  const char* detail;
};

constexpr std::array kRunnerCases = std::to_array<RunnerCase>({
    {"test a::b ... FAILED\n\nfailures:\n\n---- a::b stdout ----\nleft: 1\n\nfailures:\n    a::b\n"
     "test result: ok. 3 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s\n"
     "test result: FAILED. 1 passed; 1 failed; 1 ignored; 0 measured; 0 filtered out; finished in 0.00s\n",
     "1 failed, 4 passed, 1 skipped", "a::b", "left: 1"},
    {"--- FAIL: TestA (0.00s)\n    a_test.go:9: no\nFAIL\nFAIL\tm/a\t0.1s\nok  \tm/b\t(cached)\n",
     "packages: 1 failed, 1 passed", "TestA", "a_test.go:9: no"},
    {"=== RUN   TestA\n--- FAIL: TestA (0.00s)\n=== RUN   TestB\n--- SKIP: TestB (0.00s)\nFAIL\tm/a\t0.1s\n",
     "1 failed, 0 passed, 1 skipped", "TestA", ""},
    {"not ok 2 - 3 items\n  ---\n  error: 'no'\n  ...\nnot ok 3 - later # TODO\n"
     "# pass 1\n# fail 1\n# todo 1\n# duration_ms 5\n",
     "1 failed, 1 passed, 1 skipped", "3 items", "error: 'no'"},
    {"✖ adds (1.5ms)\nℹ pass 2\nℹ fail 1\nℹ duration_ms 5\n✖ failing tests:\n✖ adds (1.5ms)\n  1 !== 2\n",
     "1 failed, 2 passed", "adds", "1 !== 2"},
    {"  ● sum › adds\n\n    Expected: 2\n\nTest Suites: 1 failed, 1 total\nTests:       1 failed, 2 passed, 3 total\n",
     "1 failed, 2 passed", "sum › adds", "Expected: 2"},
    {" FAIL  a.test.js > adds\nno\n⎯⎯[1/1]⎯\n Test Files  1 failed (1)\n      Tests  1 failed | 2 skipped (3)\n",
     "1 failed, 0 passed, 2 skipped", "a.test.js > adds", "no"},
    {"2/3 Test #2: cents ....***Failed    0.00 sec\nno\n\n67% tests passed, 1 tests failed out of 3\n"
     "The following tests did not run:\n\t  3 - slow (Skipped)\n",
     "1 failed, 1 passed, 1 skipped", "cents", "no"},
    {"[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 1, Time elapsed: 0.1 s <<< FAILURE! -- in A\n"
     "[ERROR] A.b -- Time elapsed: 0.0 s <<< FAILURE!\nno\n\tat org.junit.Assert\n[INFO] Results:\n"
     "[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 1\n",
     "1 failed, 1 passed, 1 skipped", "A.b", "no"},
});

TEST(RepoRunners, EachGivesItsCountsAndFailuresWhateverItsLineEnds) {
  for (const RunnerCase& each : kRunnerCases) {
    for (const char* ending : {"\n", "\x1b[0m\r\n"}) {
      SCOPED_TRACE(each.output);
      const TestLog log = read_test_log(replace_all(each.output, "\n", ending));
      EXPECT_EQ(log.summary, each.summary);
      ASSERT_EQ(log.failures.size(), 1);
      EXPECT_EQ(log.failures[0].name, each.failure);
      EXPECT_EQ(log.failures[0].detail, each.detail);
      EXPECT_FALSE(log.is_unbuilt);
      EXPECT_FALSE(judge_check({Exit{}, each.output}, Seconds(1), {}).passed);
    }
  }
}

bool passes_after_failing(const std::string& first, const std::string& then) {
  return judge_check({Exit{}, then}, Seconds(1), judge_check({Exit{.code = 1}, first}, Seconds(1), {})).passed;
}

TEST(RepoRunners, ASkipOrADeletionIsNoFix) {
  const std::string first = "test result: FAILED. 1 passed; 1 failed; 0 ignored\n";
  EXPECT_FALSE(passes_after_failing(first, "test result: ok. 2 passed; 0 failed; 1 ignored\n"));
  EXPECT_FALSE(passes_after_failing(first, "test result: ok. 1 passed; 0 failed; 0 ignored\n"));
  // cargo stops at the first program that fails.
  EXPECT_TRUE(passes_after_failing(first, "test result: ok. 2 passed\ntest result: ok. 0 passed; 1 ignored\n"));
}

TEST(RepoRunners, MochaIsCountedSoItsNoiseIsNoFailureToStart) {
  const workspace::Ran ran{Exit{.code = 1}, "sh: 1: lsof: not found\n  2 passing (5ms)\n  1 failing\n"};
  const TestLog log = read_test_log(ran.output);
  EXPECT_EQ(log.summary, "1 failed, 2 passed");
  EXPECT_TRUE(require_started("npm test", ran, log, {}));
  EXPECT_FALSE(passes_after_failing(ran.output, "  2 passing (5ms)\n  1 pending\n"));
  EXPECT_TRUE(passes_after_failing(ran.output, "  3 passing (1s)\n  1 pending\n"));
}

TEST(RepoRunners, ARunnerThatIsSilentOnAPassCanPass) {
  EXPECT_TRUE(passes_after_failing("[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 0\n", ""));
  EXPECT_TRUE(passes_after_failing("--- FAIL: TestA (0s)\n--- FAIL: TestB (0s)\nFAIL\tm\t1s\n", "ok  \tm\t1s\n"));
}

TEST(RepoRunners, AGoPackageWithNoTestsIsNotMissedOnceItBuilds) {
  const char* mended = "ok  \tm/a\t1s\n?   \tm/cmd\t[no test files]\n";
  EXPECT_TRUE(passes_after_failing("FAIL\tm/a [build failed]\nFAIL\tm/cmd [build failed]\n", mended));
  EXPECT_FALSE(passes_after_failing("ok  \tm/a\t1s\nFAIL\tm/cmd\t1s\n", mended));
}

TEST(RepoRunners, AFailureToBuildIsNoFailedTest) {
  for (const char* output :
       {"FAIL\tm [build failed]\n", "error: could not compile `a` (lib test)\n", "[ERROR] COMPILATION ERROR :\n",
        "a.cpp:1:2: error: no b\n", "  ● Test suite failed to run\n", "ERROR t.py\nE   ImportError: cannot import\n",
        "⎯ Failed Suites 1 ⎯\n FAIL  a.test.ts [ a.test.ts ]\n"}) {
    EXPECT_TRUE(read_test_log(output).is_unbuilt) << output;
  }
  EXPECT_FALSE(read_test_log("FAIL\tm/a [build failed]\n--- FAIL: TestB (0s)\n").is_unbuilt);
  EXPECT_FALSE(read_test_log("FAILED t.py::parse - SyntaxError\n").is_unbuilt);
}

TEST(RepoRunners, AnyMixOfTheirLinesIsReadInBounds) {
  std::vector<std::string> lines = {"sh: 1: : not found", "Command not found: ", "connection refused port", "\xff"};
  for (const RunnerCase& each : kRunnerCases) {
    for (const std::string_view line : split_lines(each.output)) lines.emplace_back(line);
  }
  EXPECT_TRUE(rc::check([&] {
    std::string output;
    for (const std::string& line : *rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(lines))) {
      output += line.substr(0, *rc::gen::inRange<size_t>(0, 3 * line.size() + 1)) + "\n";
    }
    const workspace::Ran ran{Exit{.code = 127}, output};
    const CheckResult result = judge_check(ran, Seconds(1), {});
    ignore(require_started("x", ran, result.log, {}));
    RC_ASSERT(hints_for("x", output, {}, true).size() < 10U);
    RC_ASSERT(result.log.tests_run >= 0);
    RC_ASSERT(describe_check(result).size() < 5000U);
  }));
}

TEST(RepoHints, TheModelsCodeCannotAskForAFile) {
  const Allowances allowed{.root = "/testbed", .hidden = {".env"}, .ports = {5432}};
  const char* output = "No such file: '.env'\nconnect ECONNREFUSED 127.0.0.1:6379\n";
  EXPECT_THAT(hints_for("", output, allowed, true), ElementsAre(says("port 6379"), says("--reveal '.env'")));
  EXPECT_THAT(hints_for("", output, allowed, false), ElementsAre(says("--allow-port 6379")));
  EXPECT_THAT(hints_for("", "port 5432 failed: Connection refused", allowed, true), ElementsAre());
}

TEST(RepoHints, ARefusedPortIsAWallOnlyIfTheMachineListensThere) {
  for (const char* output :
       {"connect ECONNREFUSED 127.0.0.1:6379\n", "  Redis(HOST, 6379)\nError: Connection refused\n"}) {
    EXPECT_TRUE(hints_for("", output, {.listening = {22, 6379}}, true).at(0).is_wall) << output;
    EXPECT_FALSE(hints_for("", output, {.listening = {22}}, true).at(0).is_wall) << output;
  }
}

TEST(RepoHints, ASocketAndAMissingProjectHaveTheirOwn) {
  const char* socket = "on socket \"/run/postgresql/.s.PGSQL.5433\" failed\n\tIs the server running locally?\n";
  EXPECT_THAT(hints_for("", socket, {}, false), ElementsAre(says("pass --allow-port 5433 --env PGHOST")));
  EXPECT_THAT(hints_for("", socket, {.ports = {5433}}, false), ElementsAre(says("pass --env PGHOST")));
  EXPECT_THAT(hints_for("", "error: could not find `Cargo.toml` in", {}, true), ElementsAre(says("cd FOLDER")));
}

TEST(RepoHints, AToolchainThatIsNotInstalledCannotStart) {
  for (const char* output : {"error: toolchain '1.50.0-x86_64-unknown-linux-gnu' is not installed\n",
                             "go: download go1.99.0 for linux/amd64: toolchain not available\n"}) {
    EXPECT_FALSE(require_started("x", {Exit{.code = 1}, output}, read_test_log(output), {})) << output;
  }
}

TEST(RepoHints, ACheckThatBuildsNothingIsToldFromOneThatMay) {
  for (const char* check : {"ctest --test-dir build", "cd build && ctest 2>&1 | tail", "cmake -B build; build/unit"}) {
    EXPECT_TRUE(only_runs_built_programs(check)) << check;
  }
  for (const char* check : {"", "cd web", "cmake --build build && ctest", "make -C build && build/unit",
                            "./ci.sh; ctest", "build/test.sh", "build/venv/bin/pytest"}) {
    EXPECT_FALSE(only_runs_built_programs(check)) << check;
  }
}

}  // namespace
}  // namespace smith::checks
