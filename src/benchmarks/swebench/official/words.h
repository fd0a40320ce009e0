#pragma once

#include <string_view>

/// Lines and words as Python sees them, where white space includes Unicode's. Text is UTF-8.
namespace smith::swebench {

/// The size of the white space character that `text` starts, or ends, with. 0 if there is none.
size_t leading_space(std::string_view text);
size_t trailing_space(std::string_view text);

/// `text.strip()`
std::string_view stripped(std::string_view text);

/// Takes the first word off `text`. Empty if there is none.
std::string_view take_word(std::string_view& text);

/// What comes before the first `separator`, or all of `text`.
inline std::string_view before(std::string_view text, std::string_view separator) {
  return text.substr(0, text.find(separator));
}

/// Calls `take` with each line, without building a list of them.
template <class Take>
void for_each_line(std::string_view text, Take take) {
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(line.size() + (line.size() < text.size() ? 1 : 0));
    take(line);
  }
}

}  // namespace smith::swebench
