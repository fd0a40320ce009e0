#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace smith::tasks {

using RunnerLines = std::span<const std::string_view>;

/// A line of a check's output as globs see it: trimmed, and with the middle of a long one cut out.
std::string for_globs(std::string_view line);
bool line_fits(const std::string& line, const char* glob);

/// The sum of the numbers that stand before any of `words`, as in "1 failed, 3 passed in 0.1s".
int64_t count_before(std::string_view line, std::initializer_list<std::string_view> words);
/// The number after `key`, as in "OK (skipped=2)".
int64_t count_after(std::string_view line, std::string_view key);

}  // namespace smith::tasks
