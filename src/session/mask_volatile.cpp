#include "session/mask_volatile.h"

#include <algorithm>
#include <cctype>

namespace smith::session {
namespace {

constexpr std::string_view kDecimalDigits = "0123456789";

bool is_word_byte(char byte) { return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '_'; }

size_t skip_any(std::string_view text, size_t from, std::string_view bytes) {
  return std::min(text.find_first_not_of(bytes, from), text.size());
}

size_t skip_word(std::string_view text, size_t from) {
  while (from < text.size() && is_word_byte(text[from])) ++from;
  return from;
}

size_t skip_fraction(std::string_view text, size_t from) {
  if (from >= text.size() || text[from] != '.') return from;
  const size_t end = skip_any(text, from + 1, kDecimalDigits);
  return end > from + 1 ? end : from;
}

/// A 9 in `shape` stands for any digit.
bool has_shape(std::string_view text, std::string_view shape) {
  return std::ranges::equal(text.substr(0, shape.size()), shape, [](char byte, char wanted) {
    return wanted == '9' ? kDecimalDigits.find(byte) != std::string_view::npos : byte == wanted;
  });
}

// Each gives the length of its kind of thing at the start of `text`, or 0.

size_t moment_length(std::string_view text) {
  for (const std::string_view shape : {"9999-99-99T99:99:99", "9999-99-99 99:99:99", "99:99:99", "9:99:99"})
    if (has_shape(text, shape)) return skip_fraction(text, shape.size());
  return 0;
}

size_t duration_length(std::string_view text) {
  size_t end = skip_any(text, 0, kDecimalDigits);
  if (end == 0) return 0;
  if (has_shape(text.substr(end), "m9")) end = skip_any(text, end + 1, kDecimalDigits);
  end = skip_fraction(text, end);
  if (text.substr(end).starts_with(' ')) ++end;
  for (const std::string_view unit : {"s", "ms", "us", "µs", "ns", "sec", "secs", "second", "seconds"}) {
    const size_t after = end + unit.size();
    if (text.substr(end).starts_with(unit) && skip_word(text, after) == after) return after;
  }
  return 0;
}

size_t marked_length(std::string_view text) {
  for (const std::string_view mark :
       {"at 0x", "tmp/tmp", "tmp/smith-", "tmp/agent/tmp", "duration_ms: ", "duration_ms "})
    if (text.starts_with(mark)) return skip_fraction(text, skip_word(text, mark.size()));
  return 0;
}

}  // namespace

std::string mask_volatile(std::string_view text) {
  std::string steady;
  while (!text.empty()) {
    size_t length = std::max({moment_length(text), duration_length(text), marked_length(text)});
    if (length > 0) {
      steady += '~';
    } else {
      length = std::max<size_t>(skip_word(text, 0), 1);
      steady += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  return steady;
}

}  // namespace smith::session
