#include "checks/log_lines.h"

#include <fnmatch.h>

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include "base/text.h"

namespace smith::checks {

std::string for_globs(std::string_view line) {
  constexpr size_t kMaxRunnerLineBytes = 400;
  line = trim(line);
  if (line.size() <= kMaxRunnerLineBytes) return std::string(line);
  return fmt::format("{}{}", first_bytes(line, kMaxRunnerLineBytes / 2), last_bytes(line, kMaxRunnerLineBytes / 2));
}

bool line_fits(const std::string& line, const char* glob) { return ::fnmatch(glob, line.c_str(), 0) == 0; }

std::vector<std::string> words_of(std::string_view text, std::string_view separators) {
  std::vector<std::string> words;
  for (size_t at = 0; (at = text.find_first_not_of(separators, at)) != std::string_view::npos;) {
    at += words.emplace_back(text.substr(at, text.find_first_of(separators, at) - at)).size();
  }
  return words;
}

std::string ResultLine::name_in(std::string_view line) const {
  line.remove_prefix(line.find(opening) + opening.size());
  // TAP numbers its tests, and the numbers shift when one is added.
  if (runner == Runner::tap) {
    line = trim(line.substr(std::min(line.find_first_not_of("0123456789"), line.size())));
    if (line.starts_with("- ")) line.remove_prefix(2);
  }
  // A time in brackets ends the line, and the name may have brackets of its own.
  const size_t end = closing == " (" ? line.rfind(closing) : line.find(closing);
  return std::string(first_bytes(line.substr(0, end), 200));
}

int64_t count_before(std::string_view line, std::initializer_list<std::string_view> words) {
  const std::vector<std::string_view> pieces = split(line, ' ');
  int64_t total = 0;
  for (size_t at = 1; at < pieces.size(); ++at) {
    int number = 0;
    std::from_chars(pieces[at - 1].begin(), pieces[at - 1].end(), number);
    if (std::ranges::any_of(words, [&](std::string_view word) { return pieces[at].starts_with(word); }))
      total += number;
  }
  return total;
}

int64_t count_after(std::string_view line, std::string_view key) {
  int number = 0;
  if (const size_t start = line.find(key); start != std::string_view::npos) {
    std::from_chars(line.begin() + start + key.size(), line.end(), number);
  }
  return number;
}

}  // namespace smith::checks
