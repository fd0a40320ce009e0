#include "tasks/repo_log_lines.h"

#include <fnmatch.h>

#include <algorithm>
#include <charconv>

#include "base/text.h"

namespace smith::tasks {

std::string for_globs(std::string_view line) {
  constexpr size_t kMaxRunnerLineBytes = 400;
  line = trim(line);
  if (line.size() <= kMaxRunnerLineBytes) return std::string(line);
  return fmt::format("{}{}", first_bytes(line, kMaxRunnerLineBytes / 2), last_bytes(line, kMaxRunnerLineBytes / 2));
}

bool line_fits(const std::string& line, const char* glob) { return ::fnmatch(glob, line.c_str(), 0) == 0; }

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

}  // namespace smith::tasks
