#include "base/child.h"

#include <fcntl.h>

#include <thread>

#include <gmock/gmock.h>

#include "base/io.h"
#include "support/results.h"

namespace smith::testing {
namespace {

Command shell(const std::string& script) { return {.argv = {"sh", "-c", script}}; }

TEST(Child, CapturesBothStreamsAndTheExit) {
  const Captured run = must(capture(shell("cat; echo err >&2; exit 3"), Deadline{}, 100, "in"));
  EXPECT_EQ(run.out, "in");
  EXPECT_EQ(run.err, "err\n");
  EXPECT_EQ(run.exit.describe(), "exited with code 3");
}

TEST(Child, InheritsNoDescriptorAndNoVariable) {
  const Fd leaky(::fcntl(STDERR_FILENO, F_DUPFD, 40));
  ASSERT_TRUE(leaky);
  const Captured run = must(capture(shell("ls /proc/$$/fd; echo \"[$HOME]\""), Deadline{}));
  EXPECT_EQ(run.out, "0\n1\n2\n[]\n");
}

TEST(Child, DestructionEndsItsWholeGroup) {
  Pipe held = must(make_pipe());
  Command command = shell("sleep 600 & sleep 600");
  command.fds = {{1, held.write.get()}};
  must(Child::spawn(command));
  held.write.reset();
  EXPECT_EQ(must(read_all(held.read.get(), 10, Deadline::after(Seconds(60)))), "");
}

TEST(Child, CaptureDoesNotWaitForWhatWasLeftRunning) {
  EXPECT_EQ(must(capture(shell("sleep 600 & echo hi"), Deadline::after(Seconds(60)))).out, "hi\n");
}

TEST(Child, NamesAProgramThatIsMissing) {
  EXPECT_THAT(error_of(Child::spawn({.argv = {"no-such-program"}})).message, ::testing::HasSubstr("no-such-program"));
}

TEST(Deadline, EndsAWaitByTimeOrByCancellation) {
  EXPECT_EQ(error_of(capture(shell("sleep 600"), Deadline::after(Seconds(0.01)))).cause, Cause::timeout);
  const Cancellation stop;
  const std::jthread other([&] { stop.request(); });
  EXPECT_EQ(error_of(Deadline{}.or_when(stop).sleep(Seconds(1e300))).cause, Cause::cancelled);
}

TEST(Deadline, EndsAWriteThatNobodyReads) {
  const Pipe unread = must(make_pipe());
  const auto written = write_all(unread.write.get(), std::string(4 << 20, 'x'), Deadline::after(Seconds(0.02)));
  EXPECT_EQ(error_of(written).cause, Cause::timeout);
}

}  // namespace
}  // namespace smith::testing
