#include "workspace/diff/inline_tests.h"

#include <algorithm>

#include <gmock/gmock.h>
#include <rapidcheck.h>

namespace smith::workspace::diff {
namespace {

TEST(InlineTests, BracketsInLiteralsAndCommentsEndNothing) {
  const std::string tests = R"~(#[cfg(test)]
mod tests {
    // }
    fn a<'x>(_: &'x str) { let _ = ("}\"", '}', '\'', r#"
}"#); /* } */ }
})~";
  const RustParts parts = split_rust_tests("fn one() {} // #[test]\n\n" + tests + "\nfn two() {}\n");
  EXPECT_EQ(parts.tests, tests + "\n");
  EXPECT_EQ(parts.code, "fn one() {} // #[test]\n\nfn two() {}");
}

TEST(InlineTests, AddingTestsLeavesTheCodeAsItWas) {
  const RustParts parts = split_rust_tests("fn a() {}\n\n#[cfg(test)]\nuse b::{c, d};\n\n#[test]\nfn e() {}\n");
  EXPECT_EQ(parts.code, split_rust_tests("fn a() {}\n").code);
  EXPECT_EQ(parts.tests, "#[cfg(test)]\nuse b::{c, d};\n#[test]\nfn e() {}\n");
}

TEST(InlineTests, NothingButWhiteSpaceIsLostOrMadeUp) {
  const std::vector<std::string> pieces = {"#[test]", "{",  "}",  ";",  "\"", "'", "\\",
                                           "r#",      "//", "/*", "*/", "\n", "x"};
  const auto letters = [](std::string text) {
    std::erase(text, '\n');
    std::ranges::sort(text);
    return text;
  };
  EXPECT_TRUE(rc::check([&] {
    std::string source;
    for (const auto& piece : *rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(pieces))) source += piece;
    const RustParts parts = split_rust_tests(source);
    RC_ASSERT(letters(parts.code + parts.tests) == letters(source));
  }));
}

}  // namespace
}  // namespace smith::workspace::diff
