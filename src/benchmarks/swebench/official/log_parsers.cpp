#include "benchmarks/swebench/official/log_parsers.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "benchmarks/swebench/official/django_log.h"
#include "benchmarks/swebench/official/words.h"

namespace smith::swebench {
namespace {

constexpr std::array<std::string_view, 5> kStatusWords = {"PASSED", "FAILED", "SKIPPED", "ERROR", "XFAIL"};
constexpr std::string_view kDigits = "0123456789";

bool starts_with_status(std::string_view line) {
  return std::ranges::any_of(kStatusWords, [&](std::string_view word) { return line.starts_with(word); });
}

bool ends_with_status(std::string_view line) {
  return std::ranges::any_of(kStatusWords, [&](std::string_view word) { return line.ends_with(word); });
}

/// "SKIPPED [3] file.py:7: reason" counts tests and names none.
bool counts_skips(std::string_view status, std::string_view word) {
  return status == "SKIPPED" && word.size() > 2 && word.front() == '[' && word.back() == ']' &&
         word.find_first_not_of(kDigits, 1) == word.size() - 1;
}

/// Shortens a parameter that is a path to its last component, and drops whatever follows the parameters.
std::string with_short_path(std::string_view id) {
  const size_t open = id.find('[');
  const size_t close = id.rfind(']');
  if (close == std::string_view::npos || open > close) return std::string(id);
  std::string_view parameter = id.substr(open + 1, close - open - 1);
  if (parameter.starts_with('/') && !parameter.starts_with("//") && !contains(parameter, "*")) {
    parameter.remove_prefix(parameter.rfind('/'));
  }
  return fmt::format("{}[{}]", id.substr(0, open), parameter);
}

void read_pytest_line(std::string_view line, bool shortens_paths, Statuses& statuses) {
  if (!starts_with_status(line)) return;
  const std::string text = line.starts_with("FAILED") ? replace_all(line, " - ", " ") : std::string(line);
  std::string_view rest = text;
  const std::string_view status = take_word(rest);
  const std::string_view id = take_word(rest);
  if (id.empty() || counts_skips(status, id)) return;
  statuses.set(shortens_paths ? with_short_path(id) : std::string(id), status);
}

void read_matplotlib_line(std::string_view line, Statuses& statuses) {
  if (!starts_with_status(line)) return;
  read_pytest_line(replace_all(replace_all(line, "MouseButton.LEFT", "1"), "MouseButton.RIGHT", "3"), false, statuses);
}

/// Removes colour codes such as "[32m" and all control characters, even tabs.
std::string without_colours(std::string_view line) {
  std::string plain;
  for (size_t at = 0; at < line.size(); ++at) {
    const size_t end = line[at] == '[' ? line.find_first_not_of(kDigits, at + 1) : std::string_view::npos;
    if (end != std::string_view::npos && end > at + 1 && line[end] == 'm') {
      at = end;
    } else if (line[at] == '\0' || static_cast<unsigned char>(line[at]) >= ' ') {
      plain += line[at];
    }
  }
  return plain;
}

std::string single_spaced(std::string_view text) {
  std::string words(take_word(text));
  for (std::string_view word = take_word(text); !word.empty(); word = take_word(text)) (words += ' ') += word;
  return words;
}

void read_pytest_v2_line(std::string_view coloured, Statuses& statuses) {
  const std::string line = without_colours(coloured);
  if (starts_with_status(line)) {
    std::string_view rest = line.starts_with("FAILED") ? before(line, " - ") : std::string_view(line);
    const std::string_view status = take_word(rest);
    const std::string id = single_spaced(rest);
    if (!id.empty() && !counts_skips(status, before(id, " "))) statuses.set(id, status);
  } else if (ends_with_status(line)) {
    const std::string words = single_spaced(line);
    const size_t gap = words.rfind(' ');
    if (gap != std::string::npos) statuses.set(words.substr(0, gap), words.substr(gap + 1));
  }
}

void read_seaborn_line(std::string_view line, Statuses& statuses) {
  std::string_view rest = line;
  const std::string_view first = take_word(rest);
  const std::string_view second = take_word(rest);
  if (second.empty()) return;
  if (line.starts_with("FAILED")) {
    statuses.set(second, "FAILED");
  } else if (contains(line, " PASSED ")) {
    if (second == "PASSED") statuses.set(first, "PASSED");
  } else if (line.starts_with("PASSED")) {
    statuses.set(second, "PASSED");
  }
}

/// "___ file.py:test_name ___" heads a traceback. The official parser takes any line with ".py:" between two spaces.
void read_sympy_banner(std::string_view line, Statuses& statuses) {
  const size_t first = line.find(' ');
  const size_t last = line.rfind(' ');
  if (first == last) return;
  const std::string_view id = line.substr(first + 1, last - first - 1);
  if (contains(id, ".py:")) statuses.set(id, "FAILED");
}

void read_sympy_line(std::string_view line, Statuses& statuses) {
  line = stripped(line);
  if (!line.starts_with("test_")) return;
  if (line.ends_with(" E")) {
    statuses.set(take_word(line), "ERROR");
  } else if (line.ends_with(" F")) {
    statuses.set(take_word(line), "FAILED");
  } else if (line.ends_with(" ok")) {
    statuses.set(take_word(line), "PASSED");
  }
}

}  // namespace

std::string& Statuses::set(std::string_view id, std::string_view status) {
  auto found = entries_.find(id);
  if (found == entries_.end()) found = entries_.emplace(id, Entry{.order = entries_.size()}).first;
  return found->second.status = status;
}

std::string_view Statuses::of(std::string_view id) const {
  const auto found = entries_.find(id);
  return found == entries_.end() ? std::string_view() : found->second.status;
}

Statuses parse_log(Parser parser, std::string_view log) {
  Statuses statuses;
  const auto read_with = [&](auto read) { for_each_line(log, [&](std::string_view line) { read(line, statuses); }); };
  switch (parser) {
    case Parser::pytest:
    case Parser::pytest_options:
      for_each_line(log, [&](std::string_view line) { read_pytest_line(line, parser != Parser::pytest, statuses); });
      break;
    case Parser::pytest_v2:
      read_with(read_pytest_v2_line);
      break;
    case Parser::matplotlib:
      read_with(read_matplotlib_line);
      break;
    case Parser::seaborn:
      read_with(read_seaborn_line);
      break;
    case Parser::sympy:
      read_with(read_sympy_banner);
      read_with(read_sympy_line);
      break;
    case Parser::django:
      return parse_django_log(log);
  }
  return statuses;
}

}  // namespace smith::swebench
