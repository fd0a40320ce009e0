#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agent/state/session_state.h"

/// What the user is told as a turn or a check ends.
namespace smith::session {

/// The files that two patches of one tree leave differently.
std::vector<std::string> files_that_differ(std::string_view before, std::string_view after);

/// The verdict of the step that ended the current turn, or null if no verdict ended it.
const Verdict* closing_verdict(const agent::SessionState& state);

/// Describes the end of the current turn, which changed `files`. `finished` has its outcome and details.
event::TurnEnd describe_turn(const agent::SessionState& state, const event::RunFinished& finished,
                             std::vector<std::string> files);

/// One line on `outcome`. `details` are those of the report.
std::string verdict_line(const Outcome& outcome, const Json& details);

/// What the check said of a patch that got this verdict.
CheckState check_state_of(const Verdict& verdict);

Verdict verdict_that_ends_with(const Outcome& outcome);

/// The outcome of a patch that the check has not judged, for this reason.
Outcome unchecked_outcome(std::string patch, const std::string& reason);

}  // namespace smith::session
