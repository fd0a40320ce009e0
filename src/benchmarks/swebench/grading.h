#pragma once

#include "benchmarks/benchmark.h"

namespace smith::swebench {

/// The work of `smith grade swebench`: grades patches, or logs that were made elsewhere, and writes the files that
/// the official harness would.
Result<benchmarks::GradeReport> grade_submissions(const benchmarks::GradeRequest& request, const Deadline& deadline);

}  // namespace smith::swebench
