#include "report/document/document.h"

#include <algorithm>

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "base/text.h"
#include "report/document/escape.h"
#include "report/document/highlight.h"

namespace smith::report {
namespace {

using testing::HasSubstr;

/// Every string that a writer could meet is `text`.
Document document_of(const std::string& text) {
  const std::vector<Block> blocks{Note{text, Tone::bad},
                                  Listing{text, text, Syntax::prose},
                                  Listing{text, text, Syntax::python},
                                  Listing{text, text, Syntax::diff},
                                  Tiles{{text, text, text, 0.5}},
                                  Facts{{text, text}},
                                  Table{text, {text, text}, {{{text}, {text, Tone::good, text}}}},
                                  ColumnChart{text, {text}, text, text, {{{1}, text, text, true}}},
                                  BarCharts{{text, {{text, text, 1}}}}};
  return {text, text,   Tone::good,
          text, blocks, {{text, {Fold{text, text, text, Tone::bad, text, text, true, true, blocks}}}}};
}

std::string tricky_text() {
  const auto piece = rc::gen::element<std::string>("<evil>", "\" evil=\"", "' evil='", "\x1b[2J", "\u202e", "\xc2\x9b",
                                                   "\xff", "\xe2\x80", "\r", "\n", "\n+", "```", "{{version}}", "#",
                                                   " ", "\\", "a", std::string(1, '\0'));
  return join(*rc::gen::container<std::vector<std::string>>(piece), "");
}

RC_GTEST_PROP(Document, NoTextBecomesMarkupOrACommand, ()) {
  const Document document = document_of(tricky_text());
  const std::string html = to_html(document);
  for (const char* markup : {"<evil", "evil=\"", "evil='"}) RC_ASSERT(!contains(html, markup));
  for (const std::string& written : {html, to_markdown(document), to_plain_text(document, 60, false)})
    RC_ASSERT(printable(written) == written);
}

TEST(Escape, HiddenCharactersAreSpeltOut) {
  EXPECT_EQ(visible("a\u202eb\x1b\r\n\t\xff\U000E0041é👩\u200d💻"),
            "a⟨U+202E⟩b⟨ESC⟩⟨CR⟩\n\t\uFFFD⟨U+E0041⟩é👩\u200d💻");
}

TEST(Escape, MarkdownMakesNoLinkImageOrTag) {
  EXPECT_EQ(markdown_text("![a](b) <i> a|b\n# `x`"), R"(!\[a\](b) \<i\> a\|b \# \`x\`)");
  EXPECT_EQ(markdown_text("see http://a.test/`|@me"), R"(see `http://a.test/`\`\|`@me`)");
  EXPECT_EQ(markdown_text("1. one"), R"(1\. one)");
  EXPECT_EQ(markdown_text("- one"), R"(\- one)");
  EXPECT_EQ(markdown_text("1.5 s"), "1.5 s");
}

TEST(Escape, AFileIsNeverAnotherHost) {
  EXPECT_EQ(file_address("javascript:a b#"), "./javascript%3Aa%20b%23");
  EXPECT_EQ(file_address("//host"), ".///host");
}

TEST(Markdown, AListingCannotCloseItsFence) {
  EXPECT_THAT(to_markdown({.opening = {Listing{.text = "````\n<b>"}}}), HasSubstr("`````text\n````\n<b>\n`````\n"));
}

TEST(Highlight, PythonIsColouredByToken) {
  EXPECT_EQ(python_html("if f(1): '#\\'' # <"),
            R"(<span class="kw">if</span> <span class="fn">f</span>(<span class="nu">1</span>): )"
            R"(<span class="st">&#39;#\&#39;&#39;</span> <span class="co"># &lt;</span>)");
}

TEST(Highlight, ADiffNumbersOldAndNewLines) {
  EXPECT_THAT(diff_html("@@ -7,2 +20,2 @@\n a\n--- b\n+c\n"),
              HasSubstr("<span data-n=\"20\"> a\n</span><del data-n=\"8\">--- b\n</del><ins data-n=\"21\">+c\n</ins>"));
}

}  // namespace
}  // namespace smith::report
