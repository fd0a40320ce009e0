#include "tools/invisible.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/text.h"
#include "tools/document.h"

namespace smith::tools {
namespace {

struct NamedRange {
  char32_t first;
  char32_t last;
  std::string_view name;
};

/// The first row that has a character names it.
constexpr std::array<NamedRange, 20> kInvisible{{{'\t', '\t', "a tab"},
                                                 {'\n', '\n', "the end of the line"},
                                                 {' ', ' ', "a space"},
                                                 {'\r', '\r', "a carriage return"},
                                                 {'\f', '\f', "a form feed"},
                                                 {0x00, 0x1F, "a control character"},
                                                 {0x7F, 0x9F, "a control character"},
                                                 {0xA0, 0xA0, "a no-break space"},
                                                 {0xAD, 0xAD, "a soft hyphen"},
                                                 {0x2000, 0x200A, "a typographic space"},
                                                 {0x200B, 0x200D, "a zero-width character"},
                                                 {0x200E, 0x200F, "a direction mark"},
                                                 {0x2028, 0x2029, "a line separator"},
                                                 {0x202A, 0x202E, "a direction mark"},
                                                 {0x202F, 0x202F, "a narrow no-break space"},
                                                 {0x205F, 0x205F, "a typographic space"},
                                                 {0x2060, 0x206F, "a zero-width character"},
                                                 {0x3000, 0x3000, "an ideographic space"},
                                                 {0xFE00, 0xFE0F, "a variation selector"},
                                                 {0xFEFF, 0xFEFF, "a zero-width no-break space"}}};

char32_t code_point(std::string_view character) {
  const auto lead = static_cast<unsigned char>(character[0]);
  char32_t code = character.size() == 1 ? lead : lead & (0x7FU >> character.size());
  for (const char byte : character.substr(1)) code = (code << 6) | (static_cast<unsigned char>(byte) & 0x3FU);
  return code;
}

std::string_view invisible_name(char32_t code) {
  if (code > ' ' && code < 0x7F) return {};
  const auto* row =
      std::ranges::find_if(kInvisible, [&](const NamedRange& each) { return each.first <= code && code <= each.last; });
  return row == kInvisible.end() ? "" : row->name;
}

std::string only_visible(std::string_view text) {
  std::string visible;
  for (std::string_view next; !(next = first_character_of(text)).empty(); text.remove_prefix(next.size())) {
    if (invisible_name(code_point(next)).empty()) visible += next;
  }
  return visible;
}

/// The first character of `text`, with the accent that follows it if that is a character of its own.
std::string describe_start(std::string_view text) {
  const std::string_view character = first_character_of(text);
  if (character.empty()) return "nothing";
  const char32_t code = code_point(character);
  const std::string_view name = invisible_name(code);
  std::string words = name.empty() ? fmt::format("'{}'", character) : std::string(name);
  if (!name.empty() && contains("\t\n ", character)) return words;
  if (code >= 0x7F || code < ' ') words += fmt::format(" (U+{:04X})", static_cast<uint32_t>(code));
  const std::string_view next = first_character_of(text.substr(character.size()));
  const char32_t mark = next.empty() ? 0 : code_point(next);
  const bool combines = (mark >= 0x300 && mark <= 0x36F) || mark == 0x3099 || mark == 0x309A;
  return combines ? fmt::format("{} and the combining mark U+{:04X}", words, static_cast<uint32_t>(mark)) : words;
}

/// The size of the longest start, or end, of `wanted` that `excerpt` has.
size_t longest_part(std::string_view excerpt, std::string_view wanted,
                    std::string_view (*part)(std::string_view, size_t)) {
  size_t fits = 0;
  for (size_t step = std::bit_floor(wanted.size()); step > 0; step /= 2) {
    if (contains(excerpt, part(wanted, fits + step))) fits += step;
  }
  return part(wanted, fits).size();
}

}  // namespace

std::optional<size_t> line_but_for_spaces(std::string_view text, std::string_view wanted) {
  const std::string sought = only_visible(wanted);
  size_t at = sought.empty() ? std::string::npos : only_visible(text).find(sought);
  if (at == std::string::npos) return std::nullopt;
  size_t index = 0;
  for (const std::string_view line : lines_with_ends(text)) {
    const size_t size = only_visible(line).size();
    if (at < size) break;
    at -= size;
    ++index;
  }
  return index;
}

std::string describe_difference(std::string_view excerpt, size_t first_line, std::string_view wanted,
                                bool only_unusual) {
  size_t in_wanted = longest_part(excerpt, wanted, first_bytes);
  size_t in_excerpt = excerpt.find(wanted.substr(0, in_wanted)) + in_wanted;
  // A start this short may have matched anywhere, so the difference is sought from the end.
  if (const size_t tail = longest_part(excerpt, wanted, last_bytes); in_wanted < 4 && tail > in_wanted) {
    const auto one_back = [](std::string_view text, size_t at) {
      return at == 0 ? text.size() : first_bytes(text, at - 1).size();
    };
    in_excerpt = one_back(excerpt, excerpt.find(wanted.substr(wanted.size() - tail)));
    in_wanted = one_back(wanted, wanted.size() - tail);
  }
  const std::string has = describe_start(excerpt.substr(in_excerpt));
  const std::string given = describe_start(wanted.substr(in_wanted));
  if (only_unusual && !contains(has + given, "U+")) return {};
  const auto line = first_line + 1 + static_cast<size_t>(std::ranges::count(excerpt.substr(0, in_excerpt), '\n'));
  return fmt::format("Line {} has {} where old_str has {}.", line, has, given);
}

}  // namespace smith::tools
