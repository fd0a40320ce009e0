#pragma once

#include <string>
#include <string_view>

namespace smith::report {

/// Escaped HTML, with spans around keywords, strings, numbers and comments.
std::string python_html(std::string_view code);

/// Escaped HTML for the hunks of one file: an element for each line, with its number.
std::string diff_html(std::string_view hunks);

}  // namespace smith::report
