#pragma once

#include "eval/pages/comparison.h"
#include "report/document/document.h"

/// The report pages of evaluations. Links to the tasks' pages are relative to the folder `from`.
namespace smith::eval {

/// With `lists_tasks` it has a row for each task. Otherwise it only names those that need attention.
report::Document evaluation_page(const Scores& scores, const fs::path& from, bool lists_tasks);

report::Document comparison_page(const Comparison& comparison, const fs::path& from);

}  // namespace smith::eval
