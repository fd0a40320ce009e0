#include "tools/command.h"

#include <thread>

#include "base/io.h"
#include "tools/project.h"

namespace smith::tools {
namespace {

struct Commands : Project {
  std::string run(const std::string& command, double timeout = 60) {
    return must(run_command(paths, {command, "", timeout}, {})).shown;
  }
};

TEST_F(Commands, GiveBothStreamsAndTheEnd) {
  EXPECT_EQ(run("echo out; echo err >&2; exit 3"), "out\nerr\n[exit code 3]");
  EXPECT_EQ(run("cat"), "[exit code 0]");
  EXPECT_EQ(run("kill -TERM $$"), "[the command was killed by SIGTERM]");
  EXPECT_EQ(run(R"(printf '\033[31mred\033[0m \377')"),
            "red \uFFFD\n[not UTF-8: in stdout, other bytes are read as Latin-1]\n[exit code 0]");
  EXPECT_EQ(error_of(run_command(paths, {"true", "gone"}, {})).message, "/testbed/gone is not a folder");
}

TEST_F(Commands, SeeTheRepositoryAtItsShownPath) {
  put("sub/a", "text\n");
  EXPECT_EQ(run("cd /testbed/sub && pwd && cat a"), "/testbed/sub\ntext\n[exit code 0]");
}

TEST_F(Commands, AreKilledOnTimeWithTheirOutputSoFar) {
  EXPECT_THAT(run("echo begun; sleep 600", 1), StartsWith("begun\n[killed after 1 s"));
}

TEST_F(Commands, KeepTheHeadAndTheTailOfAFlood) {
  const std::string output = run("echo first; yes | head -c 20000000; echo last");
  EXPECT_LT(output.size(), 8200);
  EXPECT_THAT(output, StartsWith("first\n"));
  EXPECT_THAT(output, EndsWith("last\n[to see it all, send it to a file]\n[exit code 0]"));
}

TEST_F(Commands, MayLeaveSomethingRunningThatStillWrites) {
  EXPECT_EQ(run("mkfifo go done; (read <go; head -c 1000000 /dev/zero && echo alive >done) & echo hi"),
            "hi\n[exit code 0]");
  EXPECT_EQ(run("echo >go; cat done"), "alive\n[exit code 0]");
}

TEST_F(Commands, ACheckFailsWithAnyPartOfAPipeline) {
  const Fd out = must(file_in_memory(""));
  const auto code = [&](const std::string& check) { return must(relay_command(paths, check, out.get())).code; };
  EXPECT_EQ(code("(exit 3) | tail -20"), 3);
  EXPECT_EQ(code("seq 200000 | head -n 2"), 0);
  EXPECT_EQ(code("(seq 200000; exit 3) | head -2"), 3);
  EXPECT_EQ(code("yes | head -1"), 141);
  EXPECT_EQ(code("echo a >f; test $(seq 3 | while read n; do head f; done | wc -l) = 3"), 0);
}

TEST_F(Commands, FailWithAnyPartOfAPipelineAsTheCheckDoes) {
  EXPECT_EQ(run("false | cat"), "[exit code 1]");
  EXPECT_EQ(run("seq 200000 | head -n 1"), "1\n[exit code 0]");
  EXPECT_EQ(run("set +o pipefail; false | cat"), "[exit code 0]");
}

TEST_F(Commands, SayThatAReaderWhichStopsEarlyIsNoFailureOfTheWriter) {
  for (const char* command : {"yes | head -1", "yes | grep -q y", "yes | sed 1q"})
    EXPECT_TRUE(run(command).ends_with("stopped early. The writer did not fail]\n[exit code 141]")) << command;
}

TEST_F(Commands, GiveEachStreamExactly) {
  const Reply reply = must(run_command(paths, {R"(printf ' a\r\n\033[0m\n\n'; printf e >&2; kill -TERM $$)"}, {}));
  EXPECT_EQ(to_text(reply.fields), R"({"stdout":" a\r\n\u001b[0m\n\n","stderr":"e","exit_code":143})");
}

TEST_F(Commands, AFieldThatDoesNotFitAMessageIsMissing) {
  const Json result = to_mcp_result(must(run_command(paths, {"head -c 3000000 /dev/zero"}, {})));
  EXPECT_FALSE(result["structuredContent"].contains("stdout"));
  EXPECT_TRUE(result["structuredContent"]["missing"].contains("stdout"));
}

TEST_F(Commands, AnUnfinishedLineIsPassedOnAtOnce) {
  Pipe pipe = must(make_pipe());
  must(run_command(paths, {"mkfifo go"}, {}));
  const std::jthread check([&] { must(relay_command(paths, "printf 'a.py ..'; read <go", pipe.write.get())); });
  std::string seen;
  ignore(read_some(pipe.read.get(), seen, Deadline::after(Seconds(30))));
  run("echo >go");
  EXPECT_EQ(seen, "a.py ..");
}

TEST(PathMaps, HoldBackOnlyWhatMayBecomeAPath) {
  const PathMap paths({{"/testbed", "/tmp/w/1"}});
  EXPECT_EQ(paths.translatable_size("a/b .."), 6);
  EXPECT_EQ(paths.translatable_size("in /tmp/w"), 3);
  EXPECT_EQ(paths.translatable_size("in /tmp/w/1"), 3);
  EXPECT_EQ(paths.translatable_size("in /tmp/w/1/a"), 13);
}

TEST(PathMaps, TranslateWholePathsOnly) {
  const PathMap paths(
      {{"/testbed", "/tmp/w/1"}, {"/tmp", "/tmp/w/2"}, {"/tmp/venv", "/tmp/venv"}, {"/home/p", "/tmp/w/1"}});
  EXPECT_EQ(paths.to_real("cc -I/testbed/x >/tmp/o a/tmp /testbeds '/home/p' ${d}/tmp /tmp/venv/bin"),
            "cc -I/tmp/w/1/x >/tmp/o a/tmp /testbeds '/tmp/w/1' ${d}/tmp /tmp/venv/bin");
  EXPECT_EQ(paths.to_shown("File \"/tmp/w/1/a.py\" /tmp/w/12 /tmp/w/2"), "File \"/testbed/a.py\" /tmp/w/12 /tmp/w/2");
  EXPECT_EQ(paths.resolve("/testbed/a/../b"), "/tmp/w/1/b");
  EXPECT_EQ(paths.resolve("/tmp/venv/x"), "/tmp/venv/x");
  for (const char* path : {"/tmp/x", "$TMPDIR/x", "${TMPDIR}/x", "/tmp/w/2/x"})
    EXPECT_EQ(paths.resolve(path), "/tmp/w/2/x") << path;
  EXPECT_EQ(paths.show("/tmp/w/2/x"), "$TMPDIR/x");
}

}  // namespace
}  // namespace smith::tools
