#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Cuts files that hold both code and tests into pieces that are one or the other. Any text is safe to give, and the
/// pieces always add up to it.
namespace smith::checks {

struct Statement {
  std::string_view text;
  bool is_test = false;
};
using Statements = std::vector<Statement>;

/// Items, also those inside modules. One under `#[test]` or `#[cfg(test)]` is a test.
Statements rust_items(std::string_view source);
/// Lines. An example in a Rust doc comment, or in a Python docstring, is one statement and a test.
Statements rust_doc_examples(std::string_view source);
Statements python_doc_examples(std::string_view source);
/// Statements at the top level. Test functions, test classes, and assertions outside any function are tests.
Statements python_statements(std::string_view source);
/// Lines. One that asserts something is a test.
Statements asserting_lines(std::string_view source);
/// Commands. One that mentions tests is a test.
Statements cmake_commands(std::string_view source);
/// Rules and variables. Those that are about tests, or that `check` names, are tests.
Statements make_rules(std::string_view source, std::string_view check);
/// Sections. Those of test runners and linters are tests.
Statements ini_sections(std::string_view source);

/// Whether the text has the word "test" in it, also as a part of a name. "latest" does not count.
bool mentions_tests(std::string_view text);

/// Where the tests of a file lie.
enum class Placement {
  apart,        ///< Between the other statements, so they can be added and removed by themselves.
  inside_code,  ///< In a function's documentation, so they come and go with the function.
};

/// One version of a file, `code`, with the tests of another version in place of its own.
std::string merge_tests(const Statements& code, const Statements& tests, Placement placement);

}  // namespace smith::checks
