#include "base/encoding.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>
#include <vector>

#include "base/text.h"

namespace smith {
namespace {

using namespace std::string_view_literals;
using NamePair = std::pair<std::string_view, std::string_view>;

constexpr size_t kMaxDeclarationBytes = 1024;

bool is_encoding_letter(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '-' || c == '_' || c == '.';
}

/// The name after `coding:` or `coding=`, which also finds `encoding="..."` and `fileencoding=...`.
std::string_view name_after_coding(std::string_view line) {
  const size_t at = std::min(line.find("coding:"), line.find("coding="));
  if (at == std::string_view::npos) return {};
  line.remove_prefix(std::min(line.find_first_not_of(" \t\"'", at + "coding:"sv.size()), line.size()));
  return {line.begin(), std::ranges::find_if_not(line, is_encoding_letter)};
}

std::string_view name_in_first_lines(std::string_view head) {
  if (head.starts_with("<?xml")) return name_after_coding(head.substr(0, head.find("?>")));
  std::vector<std::string_view> lines = split_lines(head);
  lines.resize(2);
  for (const std::string_view line : lines) {
    const bool is_comment = trim(line).starts_with('#') || contains(line, "-*-");
    if (is_comment && !name_after_coding(line).empty()) return name_after_coding(line);
    // As in Python, the second line counts only after a comment or a blank line.
    if (!is_comment && !trim(line).empty()) break;
  }
  return {};
}

}  // namespace

DeclaredEncoding marked_encoding(std::string_view bytes) {
  // The mark of UTF-32LE starts with that of UTF-16LE, so it comes first.
  constexpr std::array<NamePair, 5> kMarks{{{"\xEF\xBB\xBF", "UTF-8"},
                                            {"\xFF\xFE\0\0"sv, "UTF-32LE"},
                                            {"\0\0\xFE\xFF"sv, "UTF-32BE"},
                                            {"\xFF\xFE", "UTF-16LE"},
                                            {"\xFE\xFF", "UTF-16BE"}}};
  for (const auto& [mark, name] : kMarks) {
    if (bytes.starts_with(mark)) return {std::string(name), mark};
  }
  return {};
}

DeclaredEncoding declared_encoding(std::string_view bytes) {
  if (DeclaredEncoding marked = marked_encoding(bytes); !marked.name.empty()) return marked;
  std::string name = iconv_name(name_in_first_lines(bytes.substr(0, kMaxDeclarationBytes)));
  // A line that could be read as ASCII is in none of these, whatever it says.
  if (name.starts_with("UTF-16") || name.starts_with("UTF-32") || name.starts_with("UCS") || name == "UNICODE")
    return {};
  return {std::move(name), {}};
}

std::string iconv_name(std::string_view name) {
  if (name.size() > 40 || !std::ranges::all_of(name, is_encoding_letter)) return {};
  std::string upper = replace_all(name, "_", "-");
  for (char& letter : upper) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  for (const std::string_view suffix : {"-UNIX", "-DOS", "-SIG"}) {
    if (upper.ends_with(suffix)) upper.erase(upper.size() - suffix.size());
  }
  const std::string compact = replace_all(upper, "-", "");
  constexpr std::array<NamePair, 16> kAliases{{{"UTF8", "UTF-8"},
                                               {"UTF16", "UTF-16"},
                                               {"UTF16LE", "UTF-16LE"},
                                               {"UTF16BE", "UTF-16BE"},
                                               {"UTF32", "UTF-32"},
                                               {"UTF32LE", "UTF-32LE"},
                                               {"UTF32BE", "UTF-32BE"},
                                               {"LATIN", "LATIN1"},
                                               {"LATIN9", "ISO-8859-15"},
                                               {"SJIS", "SHIFT_JIS"},
                                               {"SHIFTJIS", "SHIFT_JIS"},
                                               {"EUCJIS2004", "EUC-JISX0213"},
                                               {"MACROMAN", "MACINTOSH"},
                                               {"ISO2022JP", "ISO-2022-JP"},
                                               {"ISO2022KR", "ISO-2022-KR"},
                                               {"CP65001", "UTF-8"}}};
  const std::string_view key = std::string_view(compact).substr(compact.starts_with("ISOLATIN") ? 3 : 0);
  const auto* alias = std::ranges::find(kAliases, key, &NamePair::first);
  if (alias != kAliases.end()) return std::string(alias->second);
  return key.starts_with("LATIN") ? std::string(key) : upper;
}

}  // namespace smith
