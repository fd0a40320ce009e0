#pragma once

#include <string>
#include <vector>

namespace smith::tasks {

/// What can be told from a check's output. It informs a reader, and a program under test can forge it: only the exit
/// code makes a check pass.
struct TestLog {
  struct Failure {
    std::string name;
    std::string detail;  ///< The few lines that say why. It may be empty.
  };

  std::vector<Failure> failures;
  std::string summary;    ///< The runner's own last line of counts, if it is one that we know.
  int64_t tests_run = 0;  ///< By that line. Skipped tests do not count.
  std::string rest;       ///< The head and the tail of the output, less the lines about passing tests.
};

/// Knows pytest, unittest and sympy in full, and the names of failed tests from Go, cargo, GoogleTest and TAP.
TestLog read_test_log(std::string_view output);

}  // namespace smith::tasks
