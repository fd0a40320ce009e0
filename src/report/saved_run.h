#pragma once

#include "agent/state/session_state.h"
#include "journal/reader.h"

namespace smith::report {

/// The fold of a journal's lines.
agent::SessionState state_of_entries(std::span<const journal::Entry> entries, bool keep_all_tool_calls = false);

/// The run in a journal. One that has not ended is given an ending: it is `interrupted`, its solution is the best so
/// far, and its details say `unfinished`, which is "running" or "killed".
Result<agent::SessionState> state_of_journal(const fs::path& journal, bool keep_all_tool_calls);

/// What a report.json tells of its run, for one that has strayed from its journal. It lacks the task's statement,
/// thoughts apart from replies, verdicts, tool calls, and why requests failed.
Result<agent::SessionState> state_of_report(const Json& report);

}  // namespace smith::report
