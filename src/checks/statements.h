#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Splits a file that holds both code and tests into statements, each of which is either code or a test. Any text is
/// accepted, and joining the statements always gives the text back.
namespace smith::checks {

struct Statement {
  std::string_view text;
  bool is_test = false;
};
using Statements = std::vector<Statement>;

/// Splits Rust into items, including those inside modules. An item under `#[test]` or `#[cfg(test)]` is a test.
Statements rust_items(std::string_view source);
/// Splits source into lines. An example in a Rust doc comment or a Python docstring is one statement, and is a test.
Statements rust_doc_examples(std::string_view source);
Statements python_doc_examples(std::string_view source);
/// Statements at the top level. Test functions, test classes, and assertions outside any function are tests.
Statements python_statements(std::string_view source);
/// Lines. One that asserts something is a test.
Statements asserting_lines(std::string_view source);
/// Commands. One that mentions tests is a test.
Statements cmake_commands(std::string_view source);
/// Splits a Makefile into rules and variables. Those that are about tests, or that `check` names, are tests.
Statements make_rules(std::string_view source, std::string_view check);
/// Splits an INI file into sections. The sections of test runners and linters are tests.
Statements ini_sections(std::string_view source);

/// Whether the text has the word "test" in it, also as a part of a name. "latest" does not count.
bool mentions_tests(std::string_view text);

/// Where a file keeps its tests.
enum class Placement {
  apart,        ///< Between the other statements, so they can be added and removed by themselves.
  inside_code,  ///< In a function's documentation, so they are added and removed with the function.
};

/// Returns the file `code` with its tests replaced by those of `tests`, another version of the same file.
std::string merge_tests(const Statements& code, const Statements& tests, Placement placement);

}  // namespace smith::checks
