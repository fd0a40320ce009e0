#include "agent/formats/python_text.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace smith::agent {
namespace {

bool is_word_byte(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool opens_suite(std::string_view word) {
  return is_one_of(word, {"def", "class", "if", "elif", "else", "for", "while", "try", "except", "finally", "with",
                          "async", "match", "case"});
}

bool is_keyword(std::string_view word) {
  return opens_suite(word) || is_one_of(word, {"and", "as", "assert", "await", "del", "from", "global", "import", "in",
                                               "is", "lambda", "nonlocal", "not", "or", "raise", "return", "yield"});
}

/// Python never has two words in a row unless one is a keyword, and a sentence nearly always does.
bool has_adjacent_words(std::string_view shape) {
  bool after_word = false;
  for (size_t at = 0; at < shape.size();) {
    size_t end = at;
    while (end < shape.size() && is_word_byte(shape[end])) ++end;
    if (end == at) {
      after_word = after_word && shape[at] == ' ';
      ++at;
      continue;
    }
    const bool plain = !is_keyword(shape.substr(at, end - at));
    if (plain && after_word) return true;
    after_word = plain;
    at = end;
  }
  return false;
}

/// The right-hand side of an assignment, or nothing if the statement is not one.
std::string_view assigned_value(std::string_view shape) {
  const size_t sign = shape.find_first_of("=(:");
  if (sign == std::string_view::npos || sign == 0 || shape[sign] != '=') return {};
  if (contains("<>!", shape.substr(sign - 1, 1)) || shape.substr(sign).starts_with("==")) return {};
  return trim(shape.substr(sign + 1));
}

}  // namespace

size_t end_of_string(std::string_view text, size_t at) {
  const bool triple = text.substr(at).starts_with(std::string(3, text[at]));
  const std::string_view quote = text.substr(at, triple ? 3 : 1);
  for (at += quote.size(); at < text.size(); ++at) {
    if (text[at] == '\\') {
      ++at;
    } else if (text.substr(at).starts_with(quote)) {
      return at + quote.size();
    } else if (text[at] == '\n' && !triple) {
      return at;
    }
  }
  return triple ? std::string_view::npos : text.size();
}

size_t name_length(std::string_view text) {
  if (text.empty() || std::isdigit(static_cast<unsigned char>(text[0])) != 0) return 0;
  return static_cast<size_t>(std::ranges::find_if_not(text, is_word_byte) - text.begin());
}

Statement first_statement(std::string_view text) {
  Statement statement;
  int depth = 0;
  size_t at = 0;
  while (at < text.size() && (text[at] != '\n' || depth > 0)) {
    const char c = text[at];
    if (c == '"' || c == '\'') {
      const size_t end = end_of_string(text, at);
      if (end == std::string_view::npos || end == at + 1 || text[end - 1] != c) statement.complete = false;
      statement.shape += "\"\"";
      at = end;
    } else if (c == '#') {
      at = text.find('\n', at);
    } else if (text.substr(at).starts_with("\\\n")) {
      at += 2;
    } else {
      if (c == '(' || c == '[' || c == '{') ++depth;
      if ((c == ')' || c == ']' || c == '}') && --depth < 0) statement.complete = false;
      statement.shape += c == '\n' || c == '\t' ? ' ' : c;
      ++at;
    }
  }
  statement.text = text.substr(0, at);
  statement.shape = std::string(trim(statement.shape));
  statement.complete = statement.complete && depth == 0;
  return statement;
}

bool Statement::plausible() const {
  if (shape.empty()) return true;
  if (!complete || shape.find_first_of("`?$") != std::string::npos || has_adjacent_words(shape)) return false;
  const std::string_view word = first_word();
  if (is_keyword(word)) return !shape.ends_with('.') || shape.ends_with("...") || contains(shape, "=");
  if (word.empty()) return contains("@\"([{", shape.substr(0, 1)) || shape == "...";
  if (shape == word) return indented() || is_one_of(word, {"pass", "break", "continue"});
  if (shape[word.size()] == ':')
    // A word and a colon may start a type annotation, or a label such as "Thought:".
    return indented() || (contains(shape, "=") && !shape.starts_with("Thought"));
  return !shape.ends_with(':') && !shape.ends_with('!') && (!shape.ends_with('.') || assigns());
}

bool Statement::assigns() const { return !is_keyword(first_word()) && !assigned_value(shape).empty(); }

bool Statement::calls() const {
  const std::string_view value = assigns() ? assigned_value(shape) : std::string_view(shape);
  const size_t length = name_length(value);
  return length > 1 && !is_keyword(value.substr(0, length)) && value.substr(length).starts_with('(');
}

bool Statement::defines() const {
  return (shape.starts_with("def ") || shape.starts_with("async def ") || shape.starts_with("class ")) &&
         contains(shape, ":");
}

std::vector<Statement> statements_of(std::string_view code) {
  std::vector<Statement> statements;
  for (size_t at = 0; at < code.size();) {
    Statement statement = first_statement(code.substr(at));
    at += statement.text.size() + 1;
    if (!statement.shape.empty()) statements.push_back(std::move(statement));
  }
  return statements;
}

std::string tidy_code(std::string_view code) {
  code = trim_end(code);
  const size_t line_break = code.rfind('\n', code.find_first_not_of(" \t\n"));
  if (line_break != std::string_view::npos) code.remove_prefix(line_break + 1);

  size_t shared = code.find_first_not_of(' ');
  if (shared == 0 || code.empty()) return std::string(code);
  for (const Statement& statement : statements_of(code))
    shared = std::min(shared, statement.text.find_first_not_of(' '));
  std::vector<std::string> lines;
  for (const std::string_view line : split(code, '\n'))
    lines.emplace_back(line.substr(std::min({shared, line.find_first_not_of(' '), line.size()})));
  return join(lines, "\n");
}

}  // namespace smith::agent
