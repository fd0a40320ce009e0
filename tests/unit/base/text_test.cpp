#include "base/text.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "base/clip.h"

namespace smith {
namespace {

using ::testing::ElementsAre;

TEST(Text, SplitsLinesOfEitherEnding) {
  EXPECT_THAT(split_lines("a\r\n\nb\n"), ElementsAre("a", "", "b"));
  EXPECT_TRUE(split_lines("").empty());
}

TEST(Text, ReplacesBytesThatAreNotUtf8) {
  EXPECT_EQ(valid_utf8("caf\xe9 é"), "caf\uFFFD é");
  EXPECT_EQ(valid_utf8("\xed\xa0\x80"), "\uFFFD\uFFFD\uFFFD");
  EXPECT_EQ(valid_utf8("\xc0\x9b"), "\uFFFD\uFFFD");
}

TEST(Text, PrintableTakesOutWhatATerminalWouldObey) {
  EXPECT_EQ(printable("\x1b[31mred\x1b[0m \x1b]0;title\a\ttab\r\n\u009b2J"), "red \ttab\n2J");
}

TEST(Text, NoPrintableTextHoldsAControl) {
  EXPECT_TRUE(rc::check([](const std::string& bytes) {
    const std::string shown = printable(bytes);
    RC_ASSERT(shown == valid_utf8(shown));
    for (const unsigned char byte : shown) RC_ASSERT((byte >= 0x20 || byte == '\n' || byte == '\t'));
  }));
}

TEST(Text, FormatsAmounts) {
  EXPECT_EQ(with_commas(-1234567), "-1,234,567");
  EXPECT_EQ(with_commas(-123), "-123");
  EXPECT_EQ(format_bytes(723'674'912), "724 MB");
}

TEST(Clip, CutsBetweenCharactersAndCountsTheRest) {
  EXPECT_EQ(clip("short", 5), "short");
  EXPECT_EQ(clip("ééééééééé", 10), "éé\n[... 10 bytes left out ...]\néé");
}

TEST(Clip, DoesNotDependOnHowTheStreamIsSplit) {
  EXPECT_TRUE(rc::check([](const std::vector<std::string>& pieces, uint8_t limit) {
    Clip streamed(limit);
    for (const std::string& piece : pieces) streamed.append(piece);
    RC_ASSERT(streamed.text() == clip(join(pieces, ""), limit));
  }));
}

}  // namespace
}  // namespace smith
