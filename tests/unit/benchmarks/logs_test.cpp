#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "base/text.h"
#include "benchmarks/swebench/official/eval_script.h"
#include "benchmarks/swebench/official/grade.h"
#include "schema/codec.h"
#include "schema/rows.h"
#include "support/results.h"
#include "support/shared_data.h"

namespace smith::swebench {
namespace {

using ::testing::ElementsAre;
using testing::error_of;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::must;
using StatusMap = std::map<std::string, std::string>;

StatusMap map_of(const Statuses& statuses) {
  StatusMap map;
  for (const auto& [id, entry] : statuses.entries()) map[id] = entry.status;
  return map;
}

StatusMap parsed(Parser parser, std::string_view log) { return map_of(parse_log(parser, log)); }

std::string marked(std::string_view output, int exit_code = 0) {
  return fmt::format("+ : '{}'\n{}\n+ : '{}'\n{} {}\n", kStartMarker, output, kEndMarker, kExitCodeMarker, exit_code);
}

Instance listing(std::vector<std::string> fail_to_pass, std::vector<std::string> pass_to_pass = {}) {
  return {.issue = {.id = "x"},
          .tests = {.fail_to_pass = std::move(fail_to_pass), .pass_to_pass = std::move(pass_to_pass)}};
}

Standing standing_of(const Instance& instance, std::string_view log) {
  return grade_log(instance, "", log, false).grade.standing;
}

TEST(Logs, EveryRealLogHasTheOfficialStatuses) {
  SMITH_SHARED_DATA(logs, "swebench/logs");
  SMITH_SHARED_DATA(data, "swebench/SWE-bench_Verified.test.jsonl");
  size_t compared = 0;
  must(for_each_row(data, [&](const Json& row) -> Result<> {
    for (const char* when : {".before", ".after"}) {
      const std::string stem = logs / (string_member(row, "instance_id") + when);
      if (!fs::exists(stem + ".log")) continue;
      const Json official = must(read_json_file(stem + ".json", 1 << 24));
      const Statuses ours =
          must(read_statuses(must(read_instance(row)).tests.parser, must(read_file(stem + ".log", 1 << 24))));
      EXPECT_EQ(map_of(ours), official["status_map"].get<StatusMap>()) << stem;
      ++compared;
    }
    return {};
  }));
  EXPECT_EQ(compared * 2, std::distance(fs::directory_iterator(logs), {}));
}

TEST(Logs, PytestIdsEndAtTheirFirstSpace) {
  EXPECT_EQ(
      parsed(Parser::pytest, "PASSED a[x y]\nFAILED b - boom\nSKIPPED [2] f.py:1: no\nXPASS c\nPASSED [100%]\nERROR"),
      (StatusMap{{"a[x", "PASSED"}, {"b", "FAILED"}, {"[100%]", "PASSED"}}));
  EXPECT_EQ(parsed(Parser::pytest, "PASSED a[x\u00a0y]"), (StatusMap{{"a[x", "PASSED"}}));
}

TEST(Logs, EachVariantOfPytestHasItsQuirk) {
  EXPECT_EQ(parsed(Parser::pytest_options, "PASSED a[/tmp/x/y.py]\nPASSED b[//h/y]\nPASSED c[/*/y]"),
            (StatusMap{{"a[/y.py]", "PASSED"}, {"b[//h/y]", "PASSED"}, {"c[/*/y]", "PASSED"}}));
  EXPECT_EQ(parsed(Parser::matplotlib, "PASSED a[MouseButton.LEFT-MouseButton.RIGHT]"),
            (StatusMap{{"a[1-3]", "PASSED"}}));
  EXPECT_EQ(parsed(Parser::pytest_v2, "\x1b[32mPASSED\x1b[0m a[x  y]\nFAILED b - c - d\nold.py::t XFAIL"),
            (StatusMap{{"a[x y]", "PASSED"}, {"b", "FAILED"}, {"old.py::t", "XFAIL"}}));
  EXPECT_EQ(parsed(Parser::seaborn, "a PASSED [ 5%]\nFAILED b - x\nPASSED c\nXFAIL d"),
            (StatusMap{{"a", "PASSED"}, {"b", "FAILED"}, {"c", "PASSED"}}));
}

TEST(Logs, DjangoFindsAResultAfterWhatATestPrinted) {
  EXPECT_EQ(
      parsed(
          Parser::django,
          "a (m.C) ... noise\nmore\nok\nb (m.C) ... skipped 'no'\n"
          "c (m.C) ... Testing against Django installed in /x\nd ... FAIL\n(0 silenced).\nok\nERROR: e (m.C)\nFAIL:"),
      (StatusMap{
          {"a (m.C)", "PASSED"}, {"b (m.C)", "SKIPPED"}, {"c (m.C)", "PASSED"}, {"d", "PASSED"}, {"e", "ERROR"}}));
}

/// Each would take hours where a search began again at every repetition, so the suite's limit would end it.
TEST(Logs, FloodsAreReadInLinearTime) {
  const auto flood = [](std::string_view piece) {
    std::string text;
    while (text.size() < 300'000) text += piece;
    return text;
  };
  const std::vector<std::string> logs = {flood(" ... Testing against Django installed in "),
                                         flood(" ... Internal Server Error: /x"), "PASSED " + flood("[1"),
                                         flood("_ .py:"), flood("x") + " ... \n" + flood("ok\n")};
  for (const std::string& log : logs) {
    for (size_t parser = 0; parser < names_of(Parser{}).size(); ++parser) {
      EXPECT_LE(parse_log(static_cast<Parser>(parser), log).entries().size(), 1);
    }
  }
}

TEST(Verdict, ASkipFailsOnlyATestThatMustBeMended) {
  const std::string log = marked("SKIPPED a\nXFAIL b");
  EXPECT_EQ(standing_of(listing({"b"}, {"a"}), log), Standing::resolved);
  EXPECT_EQ(standing_of(listing({"a"}, {"b"}), log), Standing::unresolved);
  EXPECT_EQ(standing_of(listing({"b"}, {"absent"}), log), Standing::unresolved);
}

TEST(Verdict, ACutIdStandsForAllThatAgree) {
  EXPECT_EQ(standing_of(listing({"a[x"}), marked("PASSED a[x1]\nXFAIL a[x2]")), Standing::resolved);
  EXPECT_EQ(standing_of(listing({"a[x"}), marked("PASSED a[x1]\nFAILED a[x2]")), Standing::unresolved);
  EXPECT_EQ(standing_of(listing({"a"}), marked("PASSED a[x1]")), Standing::unresolved);
}

TEST(Verdict, AnExitCodeCountsOnlyAgainstALogWithNoFailure) {
  EXPECT_THAT(error_of(read_statuses(Parser::pytest, marked("PASSED a", 1))).message, HasSubstr("exited with code 1"));
  EXPECT_EQ(standing_of(listing({"a"}), marked("PASSED a\nFAILED unlisted", 1)), Standing::resolved);
}

TEST(Verdict, AStatusThatCountsNeitherWayIsFlagged) {
  const Grade grade = grade_log(listing({"a"}), "", marked("ERROR: a"), false).grade;
  EXPECT_EQ(grade.standing, Standing::resolved);
  EXPECT_THAT(grade.tampered, ElementsAre(HasSubstr("neither way")));
}

TEST(Verdict, TheMachinesFaultsAreNotThePatchs) {
  EXPECT_EQ(standing_of(listing({"a"}), marked("Killed", 137)), Standing::error);
  EXPECT_EQ(standing_of(listing({"a"}), marked("ModuleNotFoundError: x", 1)), Standing::unresolved);
  Instance calling = listing({"a"});
  calling.needs_network = "its tests call out";
  EXPECT_EQ(standing_of(calling, marked("FAILED a", 1)), Standing::error);
  EXPECT_EQ(standing_of(calling, marked("PASSED a")), Standing::resolved);
  EXPECT_EQ(grade_log(calling, "", marked("FAILED a", 1), true).grade.standing, Standing::unresolved);
  EXPECT_TRUE(grade_log(listing({"a"}), "", marked("Network is unreachable\nFAILED a", 1), false).grade.needs_network);
}

TEST(Comparison, ToleratesOnlyOldFailuresThatTheTestPatchLeavesAlone) {
  const Tests tests{
      .script = "\ngit apply -v - <<'E'\n@@ -1 +1 @@ def test_new():\n+    assert 1\n \n def test_flaky():\nE\n"};
  const Statuses first = parse_log(Parser::pytest, "FAILED f::test_new\nFAILED f::test_flaky\nPASSED f::test_old");
  const auto compared = [&](std::string_view log) {
    return compare_runs(tests, first, parse_log(Parser::pytest, log));
  };

  const Comparison mended = compared("PASSED f::test_new\nFAILED f::test_flaky\nPASSED f::test_old");
  EXPECT_THAT(mended.blocking, IsEmpty());
  EXPECT_THAT(mended.still_failing, ElementsAre("f::test_flaky"));
  EXPECT_THAT(compared("FAILED f::test_new\nPASSED f::test_flaky\nPASSED f::test_old").blocking,
              ElementsAre("f::test_new"));
  EXPECT_THAT(compared("SKIPPED f::test_new\nPASSED f::test_flaky\nPASSED f::test_old").blocking,
              ElementsAre("f::test_new"));
  EXPECT_THAT(compared("PASSED f::test_flaky\nPASSED f::test_old").blocking, ElementsAre("f::test_new"));
  EXPECT_THAT(compared("PASSED f::test_new").blocking, ElementsAre("f::test_old"));
}

RC_GTEST_PROP(Verdict, LineEndingsChangeNothing, ()) {
  const auto lines = *rc::gen::container<std::vector<std::string>>(rc::gen::element<std::string>(
      "PASSED a", "FAILED a - x", "a PASSED", "test_a ok", "test_a F", "a ... ok", "a ... ", "ok", "FAIL: a", ""));
  Instance instance = listing({"a"}, {"test_a"});
  instance.tests.parser = static_cast<Parser>(*rc::gen::inRange<size_t>(0, names_of(Parser{}).size()));
  const std::string log = marked(join(lines, "\n"));
  const std::string report = grade_log(instance, "", log, true).report;
  RC_ASSERT(grade_log(instance, "", replace_all(log, "\n", "\r\n"), true).report == report);
  RC_ASSERT(grade_log(instance, "", replace_all(log, "\n", "\r"), true).report == report);
}

}  // namespace
}  // namespace smith::swebench
