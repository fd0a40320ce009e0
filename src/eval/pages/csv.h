#pragma once

#include <span>

#include "agent/state/session_state.h"
#include "eval/pages/scores.h"

/// Tables for a spreadsheet or a data frame, as RFC 4180 describes them. No cell can be taken for a formula.
namespace smith::eval {

/// A row for each task and sample of each evaluation. A cell is empty where its value is not known.
std::string to_csv(std::span<const Scores> evaluations);

/// The same columns for one run, which has no `status`, since no grader has seen it. `folder` may be empty.
std::string to_csv(const agent::SessionState& run, const fs::path& folder);

}  // namespace smith::eval
