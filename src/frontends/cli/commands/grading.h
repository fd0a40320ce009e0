#pragma once

#include <optional>
#include <string>
#include <vector>

#include "eval/summary.h"
#include "sandbox/python/setup.h"

namespace smith::cli {

/// The arguments of `smith grade`, once they are checked and the data is at hand.
struct Grading {
  fs::path out;
  fs::path data;
  std::string predictions;  ///< A file or "gold". Empty where there are `logs`.
  std::string logs;
  std::vector<std::string> ids;
  size_t jobs = 1;
  std::optional<int64_t> timeout;
  sandbox::Options sandbox;
};

/// What a grading found, and what to say of it beside the score.
struct Graded {
  eval::Summary summary;
  size_t unanswered = 0;
  std::string remarks;  ///< Whole lines.
};

/// Makes the folder of `--out`, or says why not.
Result<> make_out_folder(const Grading& grading);

Result<Graded> grade_swebench(const Grading& grading, const Deadline& until);

}  // namespace smith::cli
