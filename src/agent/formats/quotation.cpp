#include "agent/formats/quotation.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <string>

#include "agent/formats/python_text.h"
#include "base/text.h"

namespace smith::agent {
namespace {

constexpr std::string_view kEndings = "final_answer give_up";
constexpr std::string_view kTools =
    "read_file write_file edit_file move_file list_files run_command run_tests get_patch install search_code "
    "search_function_or_class_definition_in_code find_references";

using Words = std::set<std::string, std::less<>>;

Words words_in(std::string_view text) {
  Words words;
  while (!text.empty()) {
    const size_t length = name_length(text);
    if (length > 0) words.emplace(text.substr(0, length));
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return words;
}

/// `listed` has a space between its words.
bool has_any_word(const Words& words, std::string_view listed) {
  return std::ranges::any_of(split(listed, ' '), [&](std::string_view word) { return words.contains(word); });
}

std::string_view last_sentence(std::string_view prose) {
  prose = trim(prose);
  prose.remove_prefix(prose.rfind('\n') + 1);
  const size_t stop = prose.rfind(". ");
  return stop == std::string_view::npos ? prose : prose.substr(stop + 2);
}

/// The code without its strings and comments.
std::string shapes_in(std::string_view code) {
  std::string shapes;
  for (const Statement& statement : statements_of(code)) shapes += statement.shape + "\n";
  return shapes;
}

/// The names that a statement gives a value, and perhaps some more.
Words names_bound_by(const Statement& statement) {
  const std::string_view shape = statement.shape;
  if (statement.defines()) return words_in(shape.substr(0, shape.find_first_of("(:")).substr(shape.find(' ')));
  if (statement.assigns()) return words_in(shape.substr(0, shape.find('=')));
  return has_any_word({std::string(statement.first_word())}, "import from for with") ? words_in(shape) : Words();
}

/// Whether `later` reads a name that `code` binds, before it has bound that name itself.
bool depends_on(std::string_view later, std::string_view code) {
  Words bound;
  bool in_definition = false;
  for (const Statement& statement : statements_of(code)) {
    if (!in_definition || !statement.indented()) bound.merge(names_bound_by(statement));
    if (!statement.indented()) in_definition = statement.defines();
  }
  for (const Statement& statement : statements_of(later)) {
    const std::string_view shape = statement.shape;
    const std::string_view target = statement.assigns() ? shape.substr(0, shape.find('=')) : "";
    const bool rebinds = !target.empty() && trim(target) == statement.first_word();
    const Words read = words_in(shape.substr(rebinds ? target.size() : 0));
    const auto is_read = [&](const std::string& name) {
      return read.contains(name) || contains(statement.text, "{" + name);  // The second is in an f-string.
    };
    if (std::ranges::any_of(bound, is_read)) return true;
    if (rebinds) bound.erase(std::string(trim(target)));
  }
  return false;
}

}  // namespace

bool is_quoted_before(std::string_view lead, std::string_view code, std::string_view later) {
  constexpr std::string_view kIntent = "let ll will need now first next try run my fix solution set define start";
  constexpr std::string_view kDescription =
      "does did reads says contains has looks calls shows fails failing raises uses currently current original "
      "existing caller traceback line was saw found";
  const Words said = words_in(to_lower(last_sentence(lead)));
  const std::string shapes = shapes_in(code);
  const Words names = words_in(shapes);
  if (said.empty() || has_any_word(said, kIntent) || has_any_word(names, kTools) || has_any_word(names, kEndings))
    return false;
  // An answer may rest on a result that the model only imagined for the earlier block.
  if (has_any_word(words_in(shapes_in(later)), kEndings) || depends_on(later, code)) return false;
  const bool calls_in_vain = first_statement(code).assigns() && contains(shapes, "(") && !names.contains("print");
  return calls_in_vain || has_any_word(said, kDescription);
}

bool calls_a_tool(std::string_view code) {
  const auto calls_one = [](const Statement& statement) {
    const Words names = words_in(statement.shape);
    return !statement.defines() && contains(statement.shape, "(") &&
           (has_any_word(names, kTools) || has_any_word(names, kEndings));
  };
  return std::ranges::any_of(statements_of(code), calls_one);
}

bool is_in_a_sentence(std::string_view text, size_t at, size_t length) {
  const std::string_view before = text.substr(0, at).substr(text.substr(0, at).rfind('\n') + 1);
  const std::string_view after = text.substr(at + length);
  if (!before.empty() && contains("`'\"", before.substr(before.size() - 1)) && after.starts_with(before.back()))
    return true;
  if (!before.empty() && !before.ends_with(' ') && !before.ends_with('(')) return false;
  const bool has_begun = !trim(before).empty() && !contains(".!?`", last_bytes(trim(before), 1));
  if (trim(after).empty()) return has_begun;
  if (contains(".,;:)?", after.substr(0, 1))) return true;
  return after.starts_with(' ') && std::islower(static_cast<unsigned char>(after[1])) != 0;
}

}  // namespace smith::agent
