#pragma once

#include "agent/state/session_state.h"
#include "journal/reader.h"

namespace smith::report {

/// The session state that a journal's entries add up to.
agent::SessionState state_of_entries(std::span<const journal::Entry> entries, bool keep_all_tool_calls = false);

/// The state of the run in a journal. A run that has not ended is shown as `interrupted`, with its best solution so
/// far. Its details then have `unfinished`, which is "running" or "killed".
Result<agent::SessionState> state_of_journal(const fs::path& journal, bool keep_all_tool_calls);

/// The state of a run as far as its report.json tells it, for a report that has no journal beside it. It lacks the
/// task's statement, separate thoughts, verdicts, tool calls, and why requests failed.
Result<agent::SessionState> state_of_report(Json report);

}  // namespace smith::report
