#include "base/text.h"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

namespace smith {
namespace {

constexpr std::string_view kSpace = " \t\n\r\f\v";

bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

struct Character {
  char32_t code = 0;
  size_t length = 0;  // 0 where the bytes are not UTF-8.
};

Character first_character(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes.front());
  if (lead < 0x80) return {lead, 1};
  if (lead < 0xC2 || lead > 0xF4) return {};
  const size_t length = lead >= 0xF0 ? 4 : (lead >= 0xE0 ? 3 : 2);
  if (bytes.size() < length) return {};
  char32_t code = lead & (0x7FU >> length);
  for (const char byte : bytes.substr(1, length - 1)) {
    if (!is_continuation(byte)) return {};
    code = (code << 6) | (static_cast<unsigned char>(byte) & 0x3FU);
  }
  const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  return overlong || surrogate || code > 0x10FFFF ? Character{} : Character{code, length};
}

// The length of the escape sequence that starts `text`: a control sequence, a command that ends on its line, or ESC.
size_t escape_length(std::string_view text) {
  constexpr size_t kLongestCommand = 2048;
  if (text.starts_with("\x1b[")) {
    size_t end = 2;
    while (end < text.size() && text[end] >= 0x20 && text[end] < 0x40) ++end;
    if (end < text.size() && text[end] >= 0x40 && text[end] < 0x7F) return end + 1;
  } else if (text.starts_with("\x1b]")) {
    const size_t end = text.substr(0, kLongestCommand).find_first_of("\a\x1b\n", 2);
    if (end != std::string_view::npos && text[end] == '\a') return end + 1;
    if (end != std::string_view::npos && text.substr(end).starts_with("\x1b\\")) return end + 2;
  }
  return 1;
}

bool is_displayed(char32_t code) {
  if (code < 0x20) return code == '\n' || code == '\t';
  return !(code >= 0x7F && code < 0xA0) && !(code >= 0x202A && code <= 0x202E) && !(code >= 0x2066 && code <= 0x2069);
}

}  // namespace

std::string_view trim_end(std::string_view text) { return text.substr(0, text.find_last_not_of(kSpace) + 1); }

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return trim_end(text);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (size_t end = 0; (end = text.find(separator)) != std::string_view::npos; text.remove_prefix(end + 1)) {
    pieces.push_back(text.substr(0, end));
  }
  pieces.push_back(text);
  return pieces;
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines = split(text, '\n');
  if (lines.back().empty()) lines.pop_back();
  for (std::string_view& line : lines) {
    if (line.ends_with('\r')) line.remove_suffix(1);
  }
  return lines;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string whole;
  for (const std::string& part : parts) {
    if (&part != parts.data()) whole += separator;
    whole += part;
  }
  return whole;
}

std::string replace_all(std::string_view text, std::string_view old_part, std::string_view new_part) {
  std::string replaced;
  for (size_t at = 0; !old_part.empty() && (at = text.find(old_part)) != std::string_view::npos;) {
    replaced.append(text.substr(0, at)).append(new_part);
    text.remove_prefix(at + old_part.size());
  }
  return replaced.append(text);
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string valid_utf8(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const size_t length = first_character(bytes).length;
    text += length == 0 ? "\uFFFD" : bytes.substr(0, length);
    bytes.remove_prefix(std::max<size_t>(length, 1));
  }
  return text;
}

std::string_view first_bytes(std::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return text;
  for (int step = 0; step < 3 && max_bytes > 0 && is_continuation(text[max_bytes]); ++step) --max_bytes;
  return text.substr(0, max_bytes);
}

std::string_view last_bytes(std::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return text;
  text.remove_prefix(text.size() - max_bytes);
  for (int step = 0; step < 3 && !text.empty() && is_continuation(text.front()); ++step) text.remove_prefix(1);
  return text;
}

std::string printable(std::string_view bytes) {
  const std::string valid = valid_utf8(bytes);
  std::string shown;
  for (std::string_view rest = valid; !rest.empty();) {
    const Character next = first_character(rest);
    if (is_displayed(next.code)) shown += rest.substr(0, next.length);
    rest.remove_prefix(next.code == 0x1B ? escape_length(rest) : next.length);
  }
  return shown;
}

size_t columns_of(std::string_view text) {
  return static_cast<size_t>(std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; }));
}

std::string as_shell_word(std::string_view text) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains("_-./+=", {&c, 1});
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  return "'" + replace_all(text, "'", R"('\'')") + "'";
}

std::string with_commas(int64_t number) {
  std::string digits = std::to_string(number);
  const size_t first_digit = number < 0 ? 1 : 0;
  for (size_t at = digits.size(); at > first_digit + 3;) digits.insert(at -= 3, ",");
  return digits;
}

std::string counted(int64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : "s");
}

std::string format_bytes(uint64_t bytes) {
  const auto amount = static_cast<double>(bytes);
  if (amount >= 1e9) return fmt::format("{:.1f} GB", amount / 1e9);
  if (amount >= 1e6) return fmt::format("{:.0f} MB", amount / 1e6);
  if (amount >= 1e3) return fmt::format("{:.0f} kB", amount / 1e3);
  return fmt::format("{} bytes", bytes);
}

}  // namespace smith
