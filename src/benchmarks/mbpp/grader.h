#pragma once

#include "benchmarks/mbpp/assert_runner.h"

namespace smith::mbpp {

/// A row of the data set, with what a model may not see: every assert, and the reference solution.
struct MbppGrader {
  MbppTask task;
  std::string reference;

  /// Runs all asserts on `solution`, in the data set's order: imports, solution, set-up, asserts.
  Result<TestResults> grade(AssertRunner& runner, const std::string& solution, const Deadline& deadline) const;
};

/// Reads a data file. A bad or repeated row is named by its line and field.
Result<std::vector<MbppGrader>> read_mbpp_data(const fs::path& path);

}  // namespace smith::mbpp
