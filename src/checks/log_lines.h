#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "checks/test_log.h"

namespace smith::checks {

using RunnerLines = std::span<const std::string_view>;

/// Prepares a line of output for matching with globs: trims it, and cuts the middle out of a long one.
std::string for_globs(std::string_view line);
bool line_fits(const std::string& line, const char* glob);
inline bool fits_any(const std::string& text, std::span<const char* const> globs) {
  return std::ranges::any_of(globs, [&](const char* glob) { return line_fits(text, glob); });
}

/// The pieces of `text` between any of `separators`, without the empty ones.
std::vector<std::string> words_of(std::string_view text, std::string_view separators);

/// A line that gives one test's result. The test's name lies after `opening`, and before `closing` or the line's end.
struct ResultLine {
  Runner runner;
  const char* glob;
  std::string_view opening;
  std::string_view closing;
  bool has_detail = true;  ///< For a failure: whether the lines after it say why.

  [[nodiscard]] std::string name_in(std::string_view line) const;
};

/// The sum of the numbers that stand before any of `words`, as in "1 failed, 3 passed in 0.1s".
int64_t count_before(std::string_view line, std::initializer_list<std::string_view> words);
/// The number after `key`, as in "OK (skipped=2)".
int64_t count_after(std::string_view line, std::string_view key);

}  // namespace smith::checks
