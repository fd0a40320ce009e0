#include "workspace/diff/inline_tests.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace smith::workspace::diff {
namespace {

constexpr std::array kTestAttributes = {"#[cfg(test)]", "#[cfg(all(test,", "#[test]", "#[tokio::test"};

size_t length_through(std::string_view text, std::string_view closing, size_t from) {
  const size_t at = text.find(closing, from);
  return at == std::string_view::npos ? text.size() : at + closing.size();
}

/// The length of the comment or literal that `text` starts with, in which a bracket means nothing. Otherwise 1.
size_t token_length(std::string_view text) {
  if (text.starts_with("//")) return length_through(text, "\n", 2);
  if (text.starts_with("/*")) return length_through(text, "*/", 2);
  if (text.starts_with("'\\")) return length_through(text, "'", 3);
  if (text.size() > 2 && text[0] == '\'' && text[2] == '\'') return 3;
  if (text.starts_with('r')) {
    const size_t quote = text.find_first_not_of('#', 1);
    if (quote != std::string_view::npos && text[quote] == '"') {
      return length_through(text, "\"" + std::string(quote - 1, '#'), quote + 1);
    }
  }
  if (!text.starts_with('"')) return 1;
  size_t at = 1;
  while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
  return std::min(at + 1, text.size());
}

}  // namespace

RustParts split_rust_tests(std::string_view source) {
  RustParts parts;
  int64_t depth = 0;
  bool in_test = false;
  while (!source.empty()) {
    const auto is_next = [&](const char* attribute) { return source.starts_with(attribute); };
    if (!in_test && depth == 0 && std::ranges::any_of(kTestAttributes, is_next)) {
      in_test = true;
      parts.code.resize(trim_end(parts.code).size());
      // What came before may be a line comment.
      if (!parts.code.empty()) parts.code += '\n';
    }
    const std::string_view token = source.substr(0, token_length(source));
    source.remove_prefix(token.size());
    (in_test ? parts.tests : parts.code) += token;
    if (token == "{" || token == "[" || token == "(") ++depth;
    if (token == "}" || token == "]" || token == ")") --depth;
    if (in_test && depth == 0 && (token == ";" || (token == "}" && !source.starts_with(';')))) {
      in_test = false;
      parts.tests += '\n';
    }
  }
  parts.code.resize(trim_end(parts.code).size());
  return parts;
}

}  // namespace smith::workspace::diff
