#pragma once

#include <string>

#include "report/transcript.h"

namespace smith::report {

/// A run in the Agent Trajectory Interchange Format, version 1.7: see docs/reports.md. The transcript must keep all
/// its tool calls.
Json to_atif(const Transcript& run, const std::string& session_id);

}  // namespace smith::report
