#pragma once

#include "tasks/repo_log.h"
#include "tasks/repo_log_lines.h"

namespace smith::tasks {

inline constexpr size_t kMaxLogFailures = 2000;
inline constexpr size_t kMaxDetailBytes = 900;

/// The failed tests of cargo, go test, node --test, Jest, Vitest, CTest, Maven, GoogleTest and TAP, with the lines that
/// follow each. A name may repeat.
std::vector<TestLog::Failure> find_runner_failures(RunnerLines lines);

/// Whether code failed to compile or to load, and none of `failures` is a test that ran.
bool is_unbuilt(RunnerLines lines, const std::vector<TestLog::Failure>& failures);

}  // namespace smith::tasks
