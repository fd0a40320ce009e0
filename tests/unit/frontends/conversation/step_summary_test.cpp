#include "frontends/conversation/step_summary.h"

#include <gmock/gmock.h>

namespace smith::conversation {
namespace {

TEST(StepSummary, ShowsOnlyWhatChangedSinceTheLastPatch) {
  const std::string head = "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n";
  const std::string first = "@@ -1,2 +1,3 @@\n one\n+added\n two\n";
  const std::string second = "@@ -20,7 +21,7 @@\n a\n b\n c\n-old\n+new\n d\n e\n f\n";
  const std::string other = "diff --git \"a/\\303\\251\" \"b/\\303\\251\"\nnew file mode 100644\n@@ -0,0 +1 @@\n+x\n";

  const std::vector<FileEdit> edits = edits_between(head + first + other, head + first + second + other);
  ASSERT_EQ(edits.size(), 1);
  EXPECT_EQ(edits[0].path, "a.py");
  EXPECT_EQ(edits[0].hunks, "@@ -21,7 +21,7 @@\n a\n b\n c\n-old\n+new\n d\n e\n f\n");

  const std::vector<FileEdit> removed = edits_between(other, "");
  ASSERT_EQ(removed.size(), 1);
  EXPECT_EQ(removed[0].path, "é");
  EXPECT_EQ(removed[0].kind, "deleted");
  EXPECT_EQ(removed[0].hunks, "@@ -1 +0,0 @@\n-x\n");
}

TEST(StepSummary, KnowsCodeThatOnlyAnswers) {
  EXPECT_TRUE(only_gives_answer("# done\nfinal_answer(\n  '''It (now)\nadds.''',\n)\n"));
  EXPECT_FALSE(only_gives_answer("final_answer(run_command('ls'))"));
  EXPECT_FALSE(only_gives_answer("x = 1\nfinal_answer('a')"));
}

}  // namespace
}  // namespace smith::conversation
