#pragma once

#include "base/files.h"
#include "report/transcript.h"

namespace smith::report {

/// The run in a journal. One that has not ended is given an ending: it is `interrupted`, its solution is the best so
/// far, and its details say `unfinished`, which is "running" or "killed".
Result<Transcript> transcript_of_journal(const fs::path& journal, bool keep_all_tool_calls);

/// What a report.json tells of its run, for one that has strayed from its journal. It lacks the task's statement,
/// thoughts apart from replies, verdicts, tool calls, and why requests failed.
Result<Transcript> transcript_of_report(const Json& report);

}  // namespace smith::report
