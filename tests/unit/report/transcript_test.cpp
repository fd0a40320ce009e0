#include "report/transcript.h"

#include <gtest/gtest.h>

#include "report/figures.h"
#include "report/patch_blocks.h"

namespace smith::report {
namespace {

Transcript transcript_of(const std::vector<Event>& events) {
  Transcript run;
  for (const Event& event : events) run.add(event, "now");
  return run;
}

TEST(Transcript, AResumedRunVoidsItsEndingAndGoesOnWithItsStep) {
  const Transcript run = transcript_of(
      {event::Warning{"lasting"}, event::RequestSent{.step = 1}, event::ReplyReceived{.step = 1},
       event::CodeStarted{.step = 1}, event::ToolCalled{"first"}, event::CodeCut{1, "half"}, event::Warning{"passing"},
       event::RunFinished{.details = {{"warnings", {"passing"}}}}, event::RunResumed{.limits = {.steps = 9}},
       event::Warning{"lasting"}, event::CodeStarted{.step = 1}, event::ToolCalled{"second"}});
  EXPECT_FALSE(run.finished);
  EXPECT_EQ(run.started.limits.steps, 9);
  EXPECT_EQ(run.warnings, std::vector<std::string>{"lasting"});
  ASSERT_EQ(run.steps.size(), 1U);
  ASSERT_EQ(run.steps[0].tools.size(), 1U);
  EXPECT_EQ(run.steps[0].tools[0].call.name, "second");
  EXPECT_EQ(run.steps[0].output(), "");
  EXPECT_EQ(run.steps[0].interludes.size(), 1U);
}

TEST(Transcript, ALoopOfToolCallsIsCountedButNotKept) {
  Transcript run = transcript_of({event::RequestSent{.step = 1}, event::CodeStarted{.step = 1}});
  for (int call = 0; call < 100; ++call) {
    run.add(event::ToolCalled{std::to_string(call)}, "");
    run.add(event::ToolReturned{std::to_string(call)}, "");
  }
  const Step& step = run.steps[0];
  EXPECT_EQ(step.tool_calls, 100);
  EXPECT_LT(step.tools.size(), 100U);
  EXPECT_EQ(step.tools.back().result->text, step.tools.back().call.name);
}

TEST(PatchBlocks, FilesAreNamedAndCounted) {
  const std::vector<Block> blocks = patch_blocks(
      "diff --git a/x b/y b/x b/y\n--- a/x b/y\n+++ b/x b/y\n@@ -1,2 +1 @@\n--- a\n-b\n+diff --git c\n"
      "diff --git \"a/t\\tb\" \"b/t\\tb\"\nnew file mode 100644\nGIT binary patch\nliteral 1\nabc\n");
  ASSERT_EQ(blocks.size(), 3U);
  EXPECT_EQ(std::get<Note>(blocks[0]).text, "2 files, +1 −2");
  EXPECT_EQ(std::get<Fold>(blocks[1]).title, "x b/y");
  EXPECT_EQ(std::get<Fold>(blocks[2]).title, "t\\tb");
  EXPECT_EQ(std::get<Fold>(blocks[2]).badge, "new, binary");
}

TEST(Figures, DurationsRoundIntoTheNextUnit) {
  EXPECT_EQ(duration_text(0.9996), "1.0 s");
  EXPECT_EQ(duration_text(59.97), "1 min");
  EXPECT_EQ(duration_text(125), "2 min 5 s");
  EXPECT_EQ(duration_text(3599.7), "1 h");
}

}  // namespace
}  // namespace smith::report
