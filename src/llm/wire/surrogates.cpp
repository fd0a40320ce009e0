#include "llm/wire/surrogates.h"

#include <algorithm>
#include <charconv>

namespace smith::llm {
namespace {

constexpr size_t kEscapeBytes = 6;
constexpr unsigned kFirstHalves = 0xD800;
constexpr unsigned kSecondHalves = 0xDC00;

bool starts_with_half(std::string_view text, unsigned halves) {
  if (text.size() < kEscapeBytes || !text.starts_with("\\u")) return false;
  unsigned unit = 0;
  std::from_chars(text.data() + 2, text.data() + kEscapeBytes, unit, 16);
  return (unit & 0xFC00U) == halves;
}

}  // namespace

std::string SurrogateJoiner::operator()(std::string_view json) {
  std::string mended;
  // One message may hold the same text twice, so the held half serves each string of it.
  std::string to_hold = held_;
  for (size_t at = 0; (at = json.find('\\')) != std::string_view::npos;) {
    mended += json.substr(0, at);
    json.remove_prefix(at);
    const std::string_view escape = json.substr(0, kEscapeBytes);
    const std::string_view after = json.substr(escape.size());
    const bool is_first = starts_with_half(escape, kFirstHalves);
    const bool is_second = starts_with_half(escape, kSecondHalves);
    size_t taken = kEscapeBytes;
    if (is_first && after.starts_with('"')) {
      to_hold = escape;
    } else if (is_second && !held_.empty() && mended.ends_with('"')) {
      mended.append(held_).append(escape);
      to_hold.clear();
    } else if (is_second || (is_first && !starts_with_half(after, kSecondHalves))) {
      mended += "\\ufffd";
    } else {
      taken = is_first ? 2 * kEscapeBytes : std::min<size_t>(2, json.size());
      mended += json.substr(0, taken);
    }
    json.remove_prefix(taken);
  }
  held_ = std::move(to_hold);
  return mended.append(json);
}

}  // namespace smith::llm
