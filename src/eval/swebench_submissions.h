#pragma once

#include <functional>

#include "eval/grade_swebench.h"

namespace smith::eval {

/// What `smith grade swebench` is to judge, in the data's order.
struct SwebenchSubmissions {
  std::vector<swebench::Instance> instances;      ///< At least one.
  std::vector<swebench::Prediction> predictions;  ///< One for each. One that was asked for and is absent has no patch.
  std::vector<std::string> unanswered;            ///< The rest of the data, where no ids were given.
};

/// Pairs the instances of `data` with their patches in `predictions`, a file or "gold". It takes the instances of
/// `ids`, or with none, all that have a prediction.
Result<SwebenchSubmissions> read_swebench_submissions(const fs::path& data, const std::string& predictions,
                                                      const std::vector<std::string>& ids);

/// The same for the instances that have a folder in `logs`. The model is named after that, and there are no patches.
Result<SwebenchSubmissions> find_swebench_logs(const fs::path& data, const fs::path& logs,
                                               const std::vector<std::string>& ids);

using GradeOne = std::function<Result<swebench::Grade>(const swebench::Instance&, const swebench::Prediction&)>;

/// Grades `jobs` at a time, and starts no more after a failure. `tell` gets each grade and the number done, from one
/// thread at a time.
Result<std::vector<swebench::Grade>> grade_all(const SwebenchSubmissions& submissions, size_t jobs,
                                               const GradeOne& grade,
                                               const std::function<void(const swebench::Grade&, size_t)>& tell,
                                               const Deadline& deadline);

}  // namespace smith::eval
