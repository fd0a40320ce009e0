#pragma once

#include <string>
#include <vector>

#include "eval/folder.h"

namespace smith::eval {

/// An evaluation or a grading, as reports show it.
struct Scores {
  std::string name;  ///< The name of its folder.
  fs::path folder;
  Summary summary;
  /// If they come from a summary alone, each result has only its id, sample, status and reason.
  std::vector<TaskResult> results;
  bool measured = false;  ///< Whether the results say what was spent and how each run stopped.
};

Scores scores_of(Evaluation evaluation);

/// From the contents of a summary.json at `file`.
Result<Scores> scores_of_summary(const Json& json, const fs::path& file);

}  // namespace smith::eval
