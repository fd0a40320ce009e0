#pragma once

#include <functional>

#include "eval/mbpp_suite.h"
#include "eval/summary.h"

namespace smith::eval {

/// An answer to grade. A task that was asked for by id and has no prediction has an empty one, and fails.
struct Submission {
  MbppRow row;
  std::string solution;
};

struct Submissions {
  std::vector<Submission> chosen;
  size_t unanswered = 0;  ///< Tasks of the data that are left out for want of an answer.
};

/// Pairs the tasks of `data` with their answers in `predictions`, a file of `{task_id, solution}` rows or "gold" for
/// the reference solutions. It takes the tasks of `ids`, or with none, all that have an answer.
/// `benchmark` is "mbpp" or "mbpp-plus".
Result<Submissions> read_submissions(const fs::path& data, const std::string& predictions,
                                     const std::vector<std::string>& ids, const std::string& benchmark);

/// Grades `jobs` submissions at a time, each in a fresh interpreter. `progress` gets the number done, from one thread
/// at a time. It fails only if `deadline` comes, or if MBPP+ has no numpy.
Result<Summary> grade_mbpp(const std::vector<Submission>& submissions, const sandbox::Setup& setup, size_t jobs,
                           const std::function<void(size_t)>& progress, const Deadline& deadline);

}  // namespace smith::eval
