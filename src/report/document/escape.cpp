#include "report/document/escape.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"

namespace smith::report {
namespace {

bool is_hidden(char32_t code) {
  // The joiners U+200C and U+200D are not here: emoji and Persian are written with them.
  constexpr std::array<std::pair<char32_t, char32_t>, 12> kRanges{{{0, 8},
                                                                   {0xB, 0x1F},
                                                                   {0x7F, 0x9F},
                                                                   {0xAD, 0xAD},
                                                                   {0x61C, 0x61C},
                                                                   {0x200B, 0x200B},
                                                                   {0x200E, 0x200F},
                                                                   {0x2028, 0x202E},
                                                                   {0x2060, 0x206F},
                                                                   {0xFEFF, 0xFEFF},
                                                                   {0xFFF9, 0xFFFB},
                                                                   {0xE0000, 0xE007F}}};
  return std::ranges::any_of(kRanges, [&](const auto& range) { return code >= range.first && code <= range.second; });
}

std::string spelling_of(char32_t code) {
  if (code == '\r') return "⟨CR⟩";
  if (code == 0x1B) return "⟨ESC⟩";
  return fmt::format("⟨U+{:04X}⟩", static_cast<uint32_t>(code));
}

bool is_plain_ascii(char c) { return (c >= ' ' && c <= '~') || c == '\n' || c == '\t'; }

}  // namespace

std::string visible(std::string_view bytes) {
  if (std::ranges::all_of(bytes, is_plain_ascii)) return std::string(bytes);
  const std::string valid = valid_utf8(bytes);
  std::string shown;
  for (std::string_view rest = valid; !rest.empty();) {
    const auto lead = static_cast<unsigned char>(rest.front());
    const size_t length = lead < 0x80 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    char32_t code = length == 1 ? lead : lead & (0x7FU >> length);
    for (const char byte : rest.substr(1, length - 1)) code = (code << 6) | (static_cast<unsigned char>(byte) & 0x3FU);
    if (is_hidden(code)) {
      shown += spelling_of(code);
    } else {
      shown += rest.substr(0, length);
    }
    rest.remove_prefix(length);
  }
  return shown;
}

std::string visible_line(std::string_view bytes) {
  std::string line = visible(trim(bytes));
  std::ranges::replace_if(line, [](char c) { return c == '\n' || c == '\t'; }, ' ');
  return line;
}

std::string html_text(std::string_view bytes) {
  std::string text = visible(bytes);
  std::string html;
  size_t copied = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c != '&' && c != '<' && c != '>' && c != '"' && c != '\'') continue;
    html.append(text, copied, at - copied);
    html += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '"' ? "&quot;" : "&#39;";
    copied = at + 1;
  }
  if (copied == 0) return text;
  return html.append(text, copied);
}

std::string markdown_text(std::string_view bytes) {
  const std::string line = visible_line(bytes);
  std::string text;
  for (std::string_view rest = line; !rest.empty();) {
    const std::string_view word = rest.substr(0, std::max<size_t>(rest.find_first_of(" `|\\"), 1));
    rest.remove_prefix(word.size());
    // GitHub makes links of these even where they are escaped, but not in a code span.
    if (contains(word, "@") || contains(word, "://") || contains(to_lower(word), "www.")) {
      text += fmt::format("`{}`", word);
      continue;
    }
    for (const char c : word) {
      if (std::string_view("\\`*_[]<>|&~#$").find(c) != std::string_view::npos) text += '\\';
      text += c;
    }
  }
  // Escape a mark that would start a list or a horizontal rule.
  const size_t mark = text.find_first_not_of("0123456789");
  if (mark == 0 && (text[0] == '-' || text[0] == '+' || text[0] == '=')) text.insert(0, "\\");
  if (mark != 0 && mark != std::string::npos && (text[mark] == '.' || text[mark] == ')') &&
      (mark + 1 == text.size() || text[mark + 1] == ' '))
    text.insert(mark, "\\");
  return text;
}

std::string file_address(std::string_view path) {
  std::string address = "./";
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = std::isalnum(byte) != 0 || c == '/' || c == '.' || c == '-' || c == '_';
    address += plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return address;
}

}  // namespace smith::report
