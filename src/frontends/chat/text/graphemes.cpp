#include "frontends/chat/text/graphemes.h"

#include <utf8proc.h>

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"

namespace smith::chat {
namespace {

struct CodePoint {
  int32_t value = 0;
  size_t bytes = 0;
};

CodePoint first_code_point(std::string_view text) {
  int32_t value = 0;
  const auto bytes = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &value);
  return bytes > 0 ? CodePoint{value, static_cast<size_t>(bytes)} : CodePoint{0xFFFD, 1};
}

/// What is shown in place of a character that a terminal would act on. Empty for any other.
std::string stand_in_for(int32_t code) {
  if (code == '\t') return "    ";
  if (code < 0x20 || code == 0x7F) return {'^', static_cast<char>(code ^ 0x40)};
  if ((code >= 0x80 && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069))
    return fmt::format("<U+{:04X}>", code);
  return {};
}

size_t columns_of_code_point(int32_t code) {
  const bool makes_emoji = code == 0xFE0F || (code >= 0x1F1E6 && code <= 0x1F1FF);
  return makes_emoji ? 2 : static_cast<size_t>(utf8proc_charwidth(code));
}

}  // namespace

std::vector<Grapheme> graphemes_of(std::string_view text) {
  std::vector<Grapheme> graphemes;
  int32_t previous = 0;
  int32_t state = 0;
  while (!text.empty()) {
    const auto [code, bytes] = first_code_point(text);
    const size_t stand_in = stand_in_for(code).size();
    const size_t columns = stand_in > 0 ? stand_in : columns_of_code_point(code);
    if (utf8proc_grapheme_break_stateful(previous, code, &state) || graphemes.empty() || stand_in > 0) {
      graphemes.push_back({text.substr(0, bytes), columns});
    } else {
      Grapheme& last = graphemes.back();
      last = {{last.bytes.data(), last.bytes.size() + bytes}, std::max(last.columns, columns)};
    }
    previous = code;
    text.remove_prefix(bytes);
  }
  return graphemes;
}

size_t width_of(std::string_view text) {
  size_t columns = 0;
  for (const Grapheme& each : graphemes_of(text)) columns += each.columns;
  return columns;
}

std::string visible(std::string_view bytes) {
  const std::string valid = valid_utf8(bytes);
  std::string shown;
  for (std::string_view rest = valid; !rest.empty();) {
    const CodePoint next = first_code_point(rest);
    const std::string stand_in = stand_in_for(next.value);
    shown += stand_in.empty() ? rest.substr(0, next.bytes) : stand_in;
    rest.remove_prefix(next.bytes);
  }
  return shown;
}

std::vector<size_t> row_starts(std::span<const Grapheme> graphemes, size_t columns, Breaks breaks) {
  std::vector<size_t> starts{0};
  size_t used = 0;
  size_t word_start = 0;
  bool has_word = false;  // A row is not broken within its indentation.
  for (size_t at = 0; at < graphemes.size();) {
    const Grapheme& next = graphemes[at];
    const bool is_space = next.bytes == " ";
    const bool by_words = breaks == Breaks::between_words;
    // Chinese and Japanese have no spaces, and break between any two characters.
    if (by_words && has_word && !is_space && (graphemes[at - 1].bytes == " " || next.columns == 2)) word_start = at;
    if (used + next.columns > columns + (by_words && is_space ? 1 : 0) && at > starts.back()) {
      if (word_start > starts.back() && !is_space) at = word_start;
      starts.push_back(at);
      used = 0;
      has_word = false;
      continue;
    }
    used += next.columns;
    has_word = has_word || !is_space;
    ++at;
  }
  return starts;
}

}  // namespace smith::chat
