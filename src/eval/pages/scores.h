#pragma once

#include <string>
#include <vector>

#include "eval/folder.h"

namespace smith::eval {

/// An evaluation or a grading, as reports show it.
struct Scores {
  std::string name;  ///< Its folder's.
  fs::path folder;
  Summary summary;
  /// Where there is only a summary, each has just its id, status and reason.
  std::vector<TaskResult> results;
  bool measured = false;  ///< The results have what was spent, and how each run stopped.
};

Scores scores_of(Evaluation evaluation);

/// From the contents of a summary.json at `file`.
Result<Scores> scores_of_summary(const Json& json, const fs::path& file);

}  // namespace smith::eval
