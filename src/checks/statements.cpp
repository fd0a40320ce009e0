#include "checks/statements.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/text.h"
#include "checks/log_lines.h"

namespace smith::checks {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

size_t length_through(std::string_view text, std::string_view closing, size_t from) {
  const size_t at = text.find(closing, from);
  return at == kNowhere ? text.size() : at + closing.size();
}

size_t quoted_length(std::string_view text) {
  size_t at = 1;
  while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
  return std::min(at + 1, text.size());
}

/// The length of the comment or literal that `text` starts with, in which a bracket means nothing. Otherwise 1.
size_t rust_token_length(std::string_view text) {
  constexpr size_t kMaxHashes = 255;
  if (text.starts_with("//")) return length_through(text, "\n", 2);
  if (text.starts_with("/*")) return length_through(text, "*/", 2);
  if (text.starts_with("'\\")) return length_through(text, "'", 3);
  if (text.size() > 2 && text[0] == '\'' && text[2] == '\'') return 3;
  if (text.starts_with('r')) {
    const size_t quote = text.substr(0, kMaxHashes + 2).find_first_not_of('#', 1);
    if (quote != kNowhere && text[quote] == '"')
      return length_through(text, "\"" + std::string(quote - 1, '#'), quote + 1);
  }
  return text.starts_with('"') ? quoted_length(text) : 1;
}

/// `head` is an item's text up to its body, without comments and literals.
bool is_rust_test(std::string head) {
  std::erase_if(head, [](char c) { return contains(" \t\r\n", {&c, 1}); });
  constexpr std::array kAttributes = {"#[cfg(test)]", "#[cfg(all(test,", "#[test]",    "::test]",
                                      "::test(",      "#[rstest",        "#[test_case"};
  return std::ranges::any_of(kAttributes, [&](const char* attribute) { return contains(head, attribute); });
}

bool opens_module(std::string_view head) {
  const std::vector<std::string> words = words_of(last_bytes(head, 200), " \t\r\n])");
  return words.size() >= 2 && words[words.size() - 2] == "mod";
}

/// Splits the source into lines. A line for which `continues` is true joins the statement of the line before it.
template <class Continues>
Statements grouped_lines(std::string_view source, Continues continues) {
  Statements statements;
  while (!source.empty()) {
    const std::string_view line = source.substr(0, length_through(source, "\n", 0));
    source.remove_prefix(line.size());
    if (continues(statements.empty() ? "" : statements.back().text, line) && !statements.empty()) {
      statements.back().text = {statements.back().text.data(), statements.back().text.size() + line.size()};
    } else {
      statements.push_back({line});
    }
  }
  return statements;
}

bool is_doc_fence(std::string_view line) {
  line = trim(line);
  return (line.starts_with("///") || line.starts_with("//!")) && trim(line.substr(3)).starts_with("```");
}

/// The words before the colon of a rule, or before the equals sign of a variable.
std::vector<std::string> names_defined_by(std::string_view statement) {
  const std::string_view line = statement.substr(0, statement.find('\n'));
  const size_t end = line.find_first_of(":=");
  return end == kNowhere || line.starts_with('#') ? std::vector<std::string>() : words_of(line.substr(0, end), " \t?+");
}

}  // namespace

bool mentions_tests(std::string_view text) { return contains(replace_all(to_lower(text), "latest", ""), "test"); }

Statements rust_items(std::string_view source) {
  Statements items;
  std::string head;
  bool has_body = false;
  int64_t depth = 0;
  size_t start = 0;
  for (size_t at = 0; at < source.size();) {
    const std::string_view token = source.substr(at, rust_token_length(source.substr(at)));
    at += token.size();
    if (token.size() > 1) continue;
    const bool opens_body = token == "{" && depth == 0 && !has_body;
    has_body = has_body || opens_body;
    if (!has_body) head += token;
    // The line that opens a module is an item of its own, and so is the brace that closes it.
    const bool enters = opens_body && opens_module(head) && !is_rust_test(head);
    if (!enters && contains("{[(", token)) ++depth;
    if (contains("}])", token)) depth = std::max<int64_t>(depth - 1, 0);
    if (enters || (depth == 0 && (token == ";" || (token == "}" && !source.substr(at).starts_with(';'))))) {
      items.push_back({source.substr(start, at - start), is_rust_test(std::exchange(head, {}))});
      has_body = false;
      start = at;
    }
  }
  if (start < source.size()) items.push_back({source.substr(start)});
  return items;
}

Statements rust_doc_examples(std::string_view source) {
  bool is_open = false;
  Statements statements = grouped_lines(source, [&](std::string_view /*before*/, std::string_view line) {
    const bool continues = is_open && trim(line).starts_with("//");
    is_open = continues != is_doc_fence(line);
    return continues;
  });
  for (Statement& statement : statements) statement.is_test = is_doc_fence(statement.text);
  return statements;
}

Statements python_doc_examples(std::string_view source) {
  const auto is_example = [](std::string_view text) { return trim(first_bytes(text, 200)).starts_with(">>> "); };
  Statements statements = grouped_lines(source, [&](std::string_view before, std::string_view line) {
    const auto is_end = [](std::string_view text) { return text.ends_with("\"\"\"") || text.ends_with("'''"); };
    return is_example(before) && !is_end(trim_end(before)) && !trim(line).empty() && !is_end(trim(line).substr(0, 3));
  });
  for (Statement& statement : statements) statement.is_test = is_example(statement.text);
  return statements;
}

Statements python_statements(std::string_view source) {
  std::string_view previous;
  Statements statements = grouped_lines(source, [&](std::string_view /*before*/, std::string_view line) {
    const bool follows_decorator = std::exchange(previous, line).starts_with('@');
    return follows_decorator || contains(" \t\r\n)]}", line.substr(0, 1));
  });
  for (Statement& statement : statements) {
    const std::vector<std::string_view> lines = split_lines(statement.text);
    const auto head =
        std::ranges::find_if(lines, [](auto line) { return !line.empty() && !contains("@ \t)", line.substr(0, 1)); });
    const std::string first = head == lines.end() ? "" : for_globs(*head);
    statement.is_test =
        fits_any(first, std::array{"def *", "async def *", "class *"})
            ? fits_any(first, std::array{"def test*", "async def test*", "class Test*", "class *TestCase)*"})
            : contains(statement.text, "assert ");
  }
  return statements;
}

Statements asserting_lines(std::string_view source) {
  Statements lines = grouped_lines(source, [](auto /*before*/, auto /*line*/) { return false; });
  for (Statement& line : lines)
    line.is_test = fits_any(for_globs(line.text), std::array{"assert[ .(_]*", "console.assert(*"});
  return lines;
}

Statements cmake_commands(std::string_view source) {
  Statements commands;
  std::string words;
  int64_t depth = 0;
  size_t start = 0;
  for (size_t at = 0; at < source.size();) {
    const std::string_view rest = source.substr(at);
    const size_t length = rest[0] == '#' ? length_through(rest, "\n", 0) : rest[0] == '"' ? quoted_length(rest) : 1;
    at += length;
    if (rest[0] != '#') words += rest.substr(0, length);
    if (rest[0] == '(') ++depth;
    if (rest[0] != ')' || --depth > 0) continue;
    // CMake wants a line ending after each command.
    at += length_through(source.substr(at), "\n", 0);
    // The start and the end of a block must be kept or dropped together.
    const bool is_block =
        fits_any(to_lower(trim(words)), std::array{"if[ (]*", "else*", "end*", "foreach*", "function*", "macro*"});
    commands.push_back(
        {source.substr(start, at - start), !is_block && (mentions_tests(words) || contains(words, "NDEBUG"))});
    words.clear();
    depth = 0;
    start = at;
  }
  if (start < source.size()) commands.push_back({source.substr(start)});
  return commands;
}

Statements make_rules(std::string_view source, std::string_view check) {
  Statements statements = grouped_lines(source, [](std::string_view before, std::string_view line) {
    return line.starts_with('\t') || line.starts_with(' ') || trim_end(last_bytes(before, 4)).ends_with('\\');
  });
  std::set<std::string> of_tests = {"check", "lint", "verify", "ci", "SHELL", ".SHELLFLAGS", ".IGNORE", "MAKEFLAGS"};
  for (const std::string& word : words_of(check, " \t;&|")) of_tests.insert(word);
  // The second pass finds the variables that name the program which a test's recipe starts.
  for (int pass = 0; pass < 2; ++pass) {
    for (Statement& statement : statements) {
      const std::vector<std::string> names = names_defined_by(statement.text);
      const std::string_view recipe = statement.text.substr(length_through(statement.text, "\n", 0));
      statement.is_test =
          contains(statement.text, "NDEBUG") || mentions_tests(recipe) ||
          std::ranges::any_of(names, [&](const auto& name) { return mentions_tests(name) || of_tests.contains(name); });
      for (const std::string_view line : split_lines(statement.is_test ? recipe : "")) {
        const std::vector<std::string> words = words_of(line, " \t@-(){}");
        if (words.size() > 1 && words[0] == "$") of_tests.insert(words[1]);
      }
    }
  }
  return statements;
}

Statements ini_sections(std::string_view source) {
  Statements sections =
      grouped_lines(source, [](auto /*before*/, std::string_view line) { return !line.starts_with('['); });
  for (Statement& section : sections) {
    const std::string title(section.text.substr(0, section.text.find('\n')));
    section.is_test =
        title.starts_with('[') &&
        (mentions_tests(title) || fits_any(title, std::array{"?coverage:*", "?tox*", "?flake8*", "?mypy*"}));
  }
  return sections;
}

}  // namespace smith::checks
