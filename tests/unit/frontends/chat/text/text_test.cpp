#include "base/text.h"

#include <random>

#include <gmock/gmock.h>

#include "frontends/chat/text/diff.h"
#include "frontends/chat/text/markdown.h"

namespace smith::chat {
namespace {

std::string plain_rows(const Lines& lines) {
  std::string text;
  for (const Line& line : lines) text += line.text() + "\n";
  return text;
}

TEST(ChatText, MeasuresWhatATerminalShows) {
  EXPECT_EQ(width_of("abc"), 3);
  EXPECT_EQ(width_of("日本語"), 6);
  EXPECT_EQ(width_of("e\u0301"), 1);
  EXPECT_EQ(width_of("👨\u200d👩\u200d👧"), 2);
  EXPECT_EQ(width_of("🇫🇷🇩🇪"), 4);
  EXPECT_EQ(width_of("\033"), 2);
}

TEST(ChatText, ShowsControlCharactersAsText) {
  EXPECT_EQ(Line("a\033[2Jb\rc\x7f\u009b\u202e\xff").with_escape_codes(), "a^[[2Jb^Mc^?<U+009B><U+202E>\uFFFD");
}

TEST(ChatText, WrapsBetweenWordsAndBetweenWideCharacters) {
  EXPECT_EQ(plain_rows(wrapped({Line("one two three fourteen")}, 7)), "one two\nthree\nfourtee\nn\n");
  EXPECT_EQ(plain_rows(wrapped({Line("ab 日本語です")}, 6)), "ab 日\n本語で\nす\n");
  EXPECT_EQ(cut_to(Line("日本語です"), 6).text(), "日本…");
}

TEST(ChatMarkdown, RendersBlocksAndSpans) {
  const Lines lines = markdown_lines(
      "# Title\n\nSome **bold** `code`, __init__.py, <b> &amp; [a link](http://x.test).\n\n"
      "1. one\n   - inner words that wrap around\n2. two\n\n> quoted\n\n```sh\nls -l\n```\n",
      30);
  EXPECT_EQ(plain_rows(lines),
            "Title\n\nSome bold code, __init__.py,\n<b> & a link (http://x.test).\n\n"
            "1. one\n   - inner words that wrap\n     around\n2. two\n\n> quoted\n\n  ls -l\n");
  EXPECT_THAT(lines[2].with_escape_codes(), ::testing::HasSubstr("\033[1mbold\033[0m \033[36mcode\033[0m"));
}

TEST(ChatMarkdown, FitsATableOrListsItsRows) {
  const std::string table = "| Name | Size |\n|---|--:|\n| a rather long name | 12 |\n| 日本 | 3 |\n";
  EXPECT_EQ(plain_rows(markdown_lines(table, 40)),
            "Name                Size\n──────────────────  ────\na rather long name    12\n日本                   3\n");
  EXPECT_EQ(plain_rows(markdown_lines(table, 18)), "Name: a rather\nlong name\nSize: 12\n\nName: 日本\nSize: 3\n");
}

std::string random_markdown(std::mt19937& random) {
  static const std::vector<std::string> pieces = {"word ",
                                                  "日本語",
                                                  "**b** ",
                                                  "`c` ",
                                                  "\n",
                                                  "\n\n",
                                                  "\n- ",
                                                  "\n  - ",
                                                  "\n> ",
                                                  "\n# ",
                                                  "\n```\n",
                                                  "\n| a | b |\n|---|---|\n| 1 | 2 |\n",
                                                  "\033[31m",
                                                  "\t",
                                                  "e\u0301",
                                                  std::string(50, 'x'),
                                                  "\n> > > > - - - 1. "};
  std::string text;
  for (size_t count = random() % 30; count > 0; --count) text += pieces[random() % pieces.size()];
  return text;
}

TEST(ChatMarkdown, NoRowIsTooWideOrHoldsAnEscapeCode) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    const std::string text = random_markdown(random);
    const size_t columns = 16 + random() % 64;
    for (const Line& row : markdown_lines(text, columns)) {
      ASSERT_LE(row.width(), columns) << text;
      ASSERT_EQ(printable(row.text()), row.text()) << text;
    }
  }
}

TEST(ChatDiff, NumbersAndShortensHunks) {
  const std::string hunks =
      "@@ -9,2 +9,2 @@\n same\n-old\r\n+new\n@@ -20 +20,2 @@\n x\n+y\n\\ No newline at end of file\n";
  EXPECT_EQ(plain_rows(hunk_lines(hunks, 40)), " 9  same\n10 -old\n10 +new\n ⋮\n20  x\n21 +y\n");
  EXPECT_EQ(plain_rows(hunk_lines(hunks, 40, 2)), " 9  same\n10 -old\n… +4 lines (Ctrl-O)\n");
  EXPECT_EQ(edit_title("a.py", "new", hunks).text(), "Added a.py (+2 -1)");
  EXPECT_EQ(edit_title("a.png", "deleted, binary", "").text(), "Deleted a.png (binary)");
  EXPECT_EQ(edit_title("a → b", "", "").text(), "Edited a → b");
}

}  // namespace
}  // namespace smith::chat
