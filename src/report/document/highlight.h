#pragma once

#include <string>
#include <string_view>

namespace smith::report {

struct PythonToken {
  std::string_view text;
  std::string_view style;  ///< Its class in the style sheet: "kw", "st", "nu", "co", "fn", or none.
};

/// `code` must not be empty.
PythonToken first_python_token(std::string_view code);

/// Escaped HTML, with spans around keywords, strings, numbers and comments.
std::string python_html(std::string_view code);

/// Escaped HTML for the hunks of one file: an element for each line, with its number.
std::string diff_html(std::string_view hunks);

}  // namespace smith::report
