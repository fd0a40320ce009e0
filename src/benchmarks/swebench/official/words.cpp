#include "benchmarks/swebench/official/words.h"

#include <array>

namespace smith::swebench {
namespace {

constexpr std::array<std::string_view, 19> kWideSpaces = {
    "\u0085", "\u00a0", "\u1680", "\u2000", "\u2001", "\u2002", "\u2003", "\u2004", "\u2005", "\u2006",
    "\u2007", "\u2008", "\u2009", "\u200a", "\u2028", "\u2029", "\u202f", "\u205f", "\u3000"};

bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }
size_t narrow_space(char c) { return (c >= '\t' && c <= '\r') || (c >= '\x1c' && c <= ' ') ? 1 : 0; }

}  // namespace

size_t leading_space(std::string_view text) {
  if (text.empty()) return 0;
  if (is_ascii(text.front())) return narrow_space(text.front());
  for (const std::string_view space : kWideSpaces) {
    if (text.starts_with(space)) return space.size();
  }
  return 0;
}

size_t trailing_space(std::string_view text) {
  if (text.empty()) return 0;
  if (is_ascii(text.back())) return narrow_space(text.back());
  for (const std::string_view space : kWideSpaces) {
    if (text.ends_with(space)) return space.size();
  }
  return 0;
}

std::string_view stripped(std::string_view text) {
  while (const size_t size = leading_space(text)) text.remove_prefix(size);
  while (const size_t size = trailing_space(text)) text.remove_suffix(size);
  return text;
}

std::string_view take_word(std::string_view& text) {
  while (const size_t size = leading_space(text)) text.remove_prefix(size);
  size_t end = 0;
  while (end < text.size() && leading_space(text.substr(end)) == 0) ++end;
  const std::string_view word = text.substr(0, end);
  text.remove_prefix(end);
  return word;
}

}  // namespace smith::swebench
