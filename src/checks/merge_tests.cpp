#include <algorithm>
#include <span>

#include "base/text.h"
#include "checks/statements.h"

namespace smith::checks {
namespace {

using StatementSpan = std::span<const Statement>;

constexpr size_t kMaxComparedPairs = 16'000'000;

bool is_same_statement(const Statement& a, const Statement& b) { return trim(a.text) == trim(b.text); }

/// The index pairs of a longest common subsequence of `a` and `b`. If finding it would take too long, only their common
/// prefix and suffix are matched.
std::vector<std::pair<size_t, size_t>> common_statements(StatementSpan a, StatementSpan b) {
  const size_t shorter = std::min(a.size(), b.size());
  size_t head = 0;
  size_t tail = 0;
  while (head < shorter && is_same_statement(a[head], b[head])) ++head;
  while (head + tail < shorter && is_same_statement(a[a.size() - 1 - tail], b[b.size() - 1 - tail])) ++tail;
  std::vector<std::pair<size_t, size_t>> pairs;
  for (size_t at = 0; at < head; ++at) pairs.emplace_back(at, at);

  const size_t rows = a.size() - head - tail;
  const size_t columns = b.size() - head - tail;
  if (rows * columns <= kMaxComparedPairs) {
    std::vector<uint16_t> lengths((rows + 1) * (columns + 1));
    const auto length = [&](size_t row, size_t column) -> uint16_t& { return lengths[row * (columns + 1) + column]; };
    const auto match = [&](size_t row, size_t column) { return is_same_statement(a[head + row], b[head + column]); };
    for (size_t row = rows; row-- > 0;) {
      for (size_t column = columns; column-- > 0;) {
        length(row, column) = match(row, column) ? length(row + 1, column + 1) + 1
                                                 : std::max(length(row + 1, column), length(row, column + 1));
      }
    }
    for (size_t row = 0, column = 0; row < rows && column < columns;) {
      if (match(row, column)) {
        pairs.emplace_back(head + row++, head + column++);
      } else {
        ++(length(row + 1, column) >= length(row, column + 1) ? row : column);
      }
    }
  }
  for (size_t left = tail; left > 0; --left) pairs.emplace_back(a.size() - left, b.size() - left);
  return pairs;
}

std::string text_of(StatementSpan statements, bool tests_only) {
  std::string text;
  for (const Statement& statement : statements) {
    if (statement.is_test || !tests_only) text += statement.text;
  }
  return text;
}

/// Merges one run of statements in which the two versions differ.
std::string merge_stretch(StatementSpan code, StatementSpan tests, Placement placement) {
  std::string wanted = text_of(tests, true);
  if (placement == Placement::inside_code) {
    const bool replaces = std::ranges::any_of(code, &Statement::is_test);
    const bool has_own_code =
        std::ranges::any_of(tests, [](auto& each) { return !each.is_test && !trim(each.text).empty(); });
    if (wanted.empty() || (!replaces && has_own_code)) return text_of(code, false);
  }
  std::string merged;
  for (const Statement& statement : code) merged += statement.is_test ? std::exchange(wanted, {}) : statement.text;
  return merged + wanted;
}

bool have_same(bool of_tests, const Statements& a, const Statements& b) {
  const auto chosen = [&](Statements all) {
    std::erase_if(all, [&](const Statement& each) { return each.is_test != of_tests || trim(each.text).empty(); });
    return all;
  };
  return std::ranges::equal(chosen(a), chosen(b), is_same_statement);
}

}  // namespace

std::string merge_tests(const Statements& code, const Statements& tests, Placement placement) {
  if (have_same(true, code, tests)) return text_of(code, false);
  if (have_same(false, code, tests)) return text_of(tests, false);
  std::vector<std::pair<size_t, size_t>> pairs = common_statements(code, tests);
  pairs.emplace_back(code.size(), tests.size());
  std::string merged;
  size_t in_code = 0;
  size_t in_tests = 0;
  for (const auto& [code_end, tests_end] : pairs) {
    merged += merge_stretch(StatementSpan(code).subspan(in_code, code_end - in_code),
                            StatementSpan(tests).subspan(in_tests, tests_end - in_tests), placement);
    if (code_end < code.size()) merged += code[code_end].text;
    in_code = code_end + 1;
    in_tests = tests_end + 1;
  }
  return merged;
}

}  // namespace smith::checks
