#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Just enough of Python's lexical rules to tell code from prose. CPython alone judges whether code is valid.
namespace smith::agent {

/// The position after the string literal whose quote is at `at`. One that is not closed ends with its line, or, if it
/// is triple-quoted, at `npos`.
size_t end_of_string(std::string_view text, size_t at);

/// The length of the ASCII identifier that `text` starts with, or 0.
size_t name_length(std::string_view text);

/// A logical line: brackets and strings may carry it over several lines of text.
struct Statement {
  std::string_view text;  ///< With its indentation and without its last newline.
  std::string shape;      ///< Trimmed, with no comments, and each string as "". Empty for a blank line or a comment.
  bool complete = true;   ///< Its brackets and strings are closed.

  [[nodiscard]] bool indented() const { return text.starts_with(' ') || text.starts_with('\t'); }
  [[nodiscard]] std::string_view first_word() const { return std::string_view(shape).substr(0, name_length(shape)); }
  /// Whether it could be Python rather than a sentence.
  [[nodiscard]] bool plausible() const;
  /// `name(...)`, or an assignment of that.
  [[nodiscard]] bool calls() const;
  /// `def` or `class`.
  [[nodiscard]] bool defines() const;
  [[nodiscard]] bool assigns() const;
};

Statement first_statement(std::string_view text);

/// Every statement that is not blank or a comment.
std::vector<Statement> statements_of(std::string_view code);

/// Without blank lines at its start, white space at its end, and the indentation that all its statements share.
std::string tidy_code(std::string_view code);

}  // namespace smith::agent
