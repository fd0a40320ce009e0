#pragma once

#include <string>
#include <vector>

#include "benchmarks/mbpp/grader.h"
#include "eval/task_result.h"

namespace smith::eval {

/// A row of MBPP, or of MBPP+, which adds a script of about a hundred more cases.
struct MbppRow {
  mbpp::MbppGrader grader;
  std::string plus_script;

  [[nodiscard]] const std::string& id() const { return grader.task.id; }
};

/// The tools of MBPP+ write task 2 as Mbpp/2.
inline constexpr std::string_view kEvalPlusPrefix = "Mbpp/";

/// The most that a script of MBPP+ may take. The hungriest reference solution needs over half of it.
inline constexpr int64_t kMbppPlusMemoryMb = 4096;

/// `benchmark` is "mbpp" or "mbpp-plus". A bad row is named by its line and field.
Result<std::vector<MbppRow>> read_mbpp_rows(const std::string& benchmark, const fs::path& data);

/// An input error if the scripts of MBPP+ cannot run, for want of numpy.
Result<> check_plus_needs(const sandbox::Setup& setup, const Deadline& deadline);

/// Runs all of a row's tests on `result.solution`, and sets the status, the reason and `refused`. `runner` was made
/// from `setup`. An error means that the sandbox failed or that `deadline` came.
Result<> grade_row(const MbppRow& row, mbpp::AssertRunner& runner, const sandbox::Setup& setup, TaskResult& result,
                   const Deadline& deadline);

}  // namespace smith::eval
