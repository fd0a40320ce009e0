#include "frontends/conversation/markdown_stream.h"

#include <gmock/gmock.h>

namespace smith::conversation {
namespace {

TEST(MarkdownStream, GivesWholeBlocksHoweverItArrives) {
  const std::string text = "One.\n\n- a\n\n  still a\n\n```sh\nx\n\ny\n```\n\nLast.\n\n```python\nz\n```\n\nAfter.";
  for (const size_t piece : {1U, 3U, 500U}) {
    MarkdownStream stream(true);
    std::string finished;
    for (size_t at = 0; at < text.size(); at += piece) {
      stream.add(text.substr(at, piece));
      finished += stream.take_finished();
      EXPECT_THAT(finished, ::testing::AnyOf("", ::testing::EndsWith("One.\n\n"), ::testing::EndsWith("still a\n\n"),
                                             ::testing::EndsWith("```\n\n"), ::testing::EndsWith("Last.\n\n")));
    }
    EXPECT_EQ(finished + std::string(stream.rest()), text);
    EXPECT_EQ(stream.rest(), "```python\nz\n```\n\nAfter.");
    EXPECT_EQ(stream.rest_before_python(), "");
  }
}

TEST(MarkdownStream, CertainProseOnlyGrowsAndNeverHasTheCodeToRun) {
  const std::string prose = "`a` is wrong:\n```text\n1\n```\n\nSo:\n";
  MarkdownStream stream(true);
  size_t shown = 0;
  for (const char c : prose + "  ```python\nz\n```\nAfter.") {
    stream.add({&c, 1});
    EXPECT_TRUE(prose.starts_with(stream.certain_prose())) << stream.certain_prose();
    EXPECT_GE(stream.certain_prose().size(), shown);
    shown = stream.certain_prose().size();
  }
  EXPECT_EQ(shown, prose.size());
}

}  // namespace
}  // namespace smith::conversation
