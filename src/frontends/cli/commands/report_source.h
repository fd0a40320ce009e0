#pragma once

#include <variant>

#include "agent/state/session_state.h"
#include "eval/pages/scores.h"

namespace smith::cli {

struct SavedRun {
  agent::SessionState state;
  fs::path folder;  ///< Empty where there is only a report.json.
  Json report;      ///< The content of report.json, where there is no folder.
};

using ReportSource = std::variant<SavedRun, eval::Scores>;

/// Reads what a path given to `smith report` holds: the folder of a run, an evaluation or a grading; one of their
/// files, wherever it lies; or a run that we keep, by its name.
Result<ReportSource> read_report_source(fs::path path, bool keep_all_tool_calls);

}  // namespace smith::cli
