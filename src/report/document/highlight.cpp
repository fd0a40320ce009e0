#include "report/document/highlight.h"

#include <algorithm>
#include <cctype>
#include <iterator>

#include <fmt/format.h>

#include "base/python_keywords.h"
#include "base/text.h"
#include "report/document/escape.h"
#include "report/document/patch_files.h"

namespace smith::report {
namespace {

bool is_word_byte(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || (c & 0x80) != 0; }

/// The length of the string literal that starts `code`. Unless it is triple-quoted, it ends with its line at the
/// latest.
size_t literal_length(std::string_view code) {
  const bool triple = code.starts_with(std::string(3, code.front()));
  const std::string_view quote = code.substr(0, triple ? 3 : 1);
  for (size_t at = quote.size(); at < code.size(); at += code[at] == '\\' ? 2 : 1) {
    if (code.substr(at).starts_with(quote)) return at + quote.size();
    if (code[at] == '\n' && !triple) return at;
  }
  return code.size();
}

}  // namespace

PythonToken first_python_token(std::string_view code) {
  if (code.front() == '#') return {code.substr(0, code.find('\n')), "co"};
  if (code.front() == '"' || code.front() == '\'') return {code.substr(0, literal_length(code)), "st"};
  const std::string_view word(code.begin(), std::ranges::find_if_not(code, is_word_byte));
  if (word.empty()) return {code.substr(0, 1), ""};
  if (std::isdigit(static_cast<unsigned char>(word.front())) != 0) return {word, "nu"};
  if (is_python_keyword(word)) return {word, "kw"};
  return {word, code.substr(word.size()).starts_with('(') ? "fn" : ""};
}

std::string python_html(std::string_view code) {
  std::string html;
  while (!code.empty()) {
    const auto [text, style] = first_python_token(code);
    html += style.empty() ? html_text(text) : fmt::format("<span class=\"{}\">{}</span>", style, html_text(text));
    code.remove_prefix(text.size());
  }
  return html;
}

std::string diff_html(std::string_view hunks) {
  std::string html;
  uint64_t before = 0;
  uint64_t after = 0;
  const auto add = [&](std::string_view element, uint64_t number, std::string_view line) {
    fmt::format_to(std::back_inserter(html), "<{0} data-n=\"{1}\">{2}\n</{0}>", element, number, html_text(line));
  };
  for (const std::string_view line : split(hunks, '\n')) {
    if (line.starts_with("@@")) {
      before = hunk_start(line, '-');
      after = hunk_start(line, '+');
    }
    if (line.starts_with('+')) {
      add("ins", after++, line);
    } else if (line.starts_with('-')) {
      add("del", before++, line);
    } else if (line.starts_with(' ')) {
      ++before;
      add("span", after++, line);
    } else if (!line.empty()) {
      html += fmt::format("<span class=\"hunk\">{}\n</span>", html_text(line));
    }
  }
  return html;
}

}  // namespace smith::report
