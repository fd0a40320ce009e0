#pragma once

#include <span>
#include <string_view>

#include "tasks/repo_log.h"

namespace smith::tasks {

inline constexpr size_t kMaxLogFailures = 2000;
inline constexpr size_t kMaxDetailBytes = 900;

/// The sum of the numbers that stand before any of `words`, as in "1 failed, 3 passed in 0.1s".
int64_t count_before(std::string_view line, std::initializer_list<std::string_view> words);
/// The number after `key`, as in "OK (skipped=2)".
int64_t count_after(std::string_view line, std::string_view key);

/// Adds the counts of cargo, go test, node --test, Jest, Vitest, CTest and Maven to `log`.
void add_runner_counts(std::span<const std::string_view> lines, TestLog& log);

/// The failed tests of those runners, GoogleTest and TAP, with the lines that follow each. A name may repeat.
std::vector<TestLog::Failure> find_runner_failures(std::span<const std::string_view> lines);

/// Whether code failed to compile or to load, and none of `failures` is a test that ran.
bool is_unbuilt(std::span<const std::string_view> lines, const std::vector<TestLog::Failure>& failures);

}  // namespace smith::tasks
