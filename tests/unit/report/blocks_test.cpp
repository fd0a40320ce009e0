#include <gtest/gtest.h>

#include "report/figures.h"
#include "report/patch_blocks.h"

namespace smith::report {
namespace {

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
