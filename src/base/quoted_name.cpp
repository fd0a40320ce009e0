#include "base/quoted_name.h"

#include <charconv>

namespace smith {

std::string unquoted_name(std::string_view text) {
  if (text.size() < 2 || !text.starts_with('"')) return std::string(text);
  constexpr std::string_view kLetters = "abtnvfr";  // The escapes of the bytes from 7 on.
  text = text.substr(1, text.size() - 2);
  std::string name;
  for (size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<unsigned char>(text[at]);
    if (byte == '\\' && ++at < text.size()) {
      const std::string_view octal = text.substr(at, 3);
      if (std::from_chars(octal.begin(), octal.end(), byte, 8).ec == std::errc()) {
        at += 2;
      } else {
        const size_t letter = kLetters.find(text[at]);
        byte = static_cast<unsigned char>(letter == std::string_view::npos ? text[at] : static_cast<char>(7 + letter));
      }
    }
    name += static_cast<char>(byte);
  }
  return name;
}

}  // namespace smith
