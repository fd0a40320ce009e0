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

/// A logical line of Python. Brackets and strings can make it span several lines of text.
struct Statement {
  std::string_view text;  ///< With its indentation and without its last newline.
  /// The statement trimmed, without comments, and with each string replaced by "". Empty for a blank line or a comment.
  std::string shape;
  bool complete = true;  ///< Its brackets and strings are closed.

  [[nodiscard]] bool indented() const { return text.starts_with(' ') || text.starts_with('\t'); }
  [[nodiscard]] std::string_view first_word() const { return std::string_view(shape).substr(0, name_length(shape)); }
  /// Whether it could be Python rather than a sentence.
  [[nodiscard]] bool plausible() const;
  /// Whether it is a call, such as `name(...)` or `result = name(...)`.
  [[nodiscard]] bool calls() const;
  /// Whether it starts with `def` or `class`.
  [[nodiscard]] bool defines() const;
  [[nodiscard]] bool assigns() const;
};

Statement first_statement(std::string_view text);

/// Every statement that is not blank or a comment.
std::vector<Statement> statements_of(std::string_view code);

/// Removes leading blank lines, trailing white space, and the indentation that all statements share.
std::string tidy_code(std::string_view code);

}  // namespace smith::agent
