#pragma once

#include "checks/log_lines.h"
#include "checks/test_log.h"

namespace smith::checks {

/// Adds the tests that the output names as passed. cargo, CTest, GoogleTest, `node --test` and TAP always name them.
/// pytest, unittest and `go test` do so only with -v.
void add_passed_tests(RunnerLines lines, TestLog& log);

/// A test's name without what an edit to the code can change: parameters, subtests and line numbers.
std::string stable_name(std::string_view name, Runner runner);

}  // namespace smith::checks
