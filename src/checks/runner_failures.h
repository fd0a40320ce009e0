#pragma once

#include "checks/log_lines.h"
#include "checks/test_log.h"

namespace smith::checks {

inline constexpr size_t kMaxLogFailures = 2000;
inline constexpr size_t kMaxDetailBytes = 900;

/// The failed tests of cargo, go test, node --test, Jest, Vitest, CTest, Maven, GoogleTest and TAP, with the lines that
/// follow each. A name may repeat.
std::vector<TestLog::Failure> find_runner_failures(RunnerLines lines);

/// Whether a result's name is that of a whole file, as it is when the file could not be loaded or declares no test.
bool names_a_file(const std::string& name);

/// Whether code failed to compile or to load, and none of `failures` is a test that ran.
bool is_unbuilt(RunnerLines lines, const std::vector<TestLog::Failure>& failures);

}  // namespace smith::checks
